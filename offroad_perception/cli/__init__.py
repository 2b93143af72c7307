"""The offroad-perception command, one file a verb."""
