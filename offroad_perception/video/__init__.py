"""The encoder and the decoder."""
