"""From stored runs to tables. Nothing here needs a model, a key or a network."""
