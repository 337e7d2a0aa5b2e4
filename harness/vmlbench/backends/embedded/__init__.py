"""The `hf:` backend: a transformers model in this process."""

from vmlbench.backends.embedded.backend import EmbeddedBackend

__all__ = ["EmbeddedBackend"]
