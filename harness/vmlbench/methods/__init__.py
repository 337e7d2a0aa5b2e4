"""Ways of learning from examples with a language model."""
