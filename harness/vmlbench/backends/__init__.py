"""Ways of calling a model."""
