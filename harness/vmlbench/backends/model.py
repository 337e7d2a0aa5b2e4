"""A model as the user names it: `backend:NAME[@URL]`, with its settings."""

from typing import Any

from pydantic import BaseModel

DEFAULT_MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"


class Model(BaseModel, frozen=True, extra="forbid"):
    backend: str
    name: str
    url: str | None = None
    display_name: str | None = None
    deployment: str | None = None  # Stands for the URL in a run's identity.
    options: dict[str, Any] = {}  # Particular to the backend, such as `dtype`.

    @property
    def spec(self) -> str:
        """The name that is printed and stored. It holds no secret."""
        return f"{self.backend}:{self.name}" + (f"@{self.url}" if self.url else "")

    @property
    def identity(self) -> dict[str, Any]:
        """All of the above that can change a reply."""
        return {
            "backend": self.backend,
            "name": self.name,
            "deployment": self.deployment or self.url,
            **self.options,
        }
