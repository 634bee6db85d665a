"""What a pair is: the typed v0.3 and v0.4 models, and reading them."""
