"""What stays sharp, and the styles that draw the rest."""
