"""A model as the user names it: `backend:NAME[@URL]`, with its settings."""

import os
from base64 import b64encode
from typing import Any, Literal
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from pydantic import (
    BaseModel,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)

from vmlbench.backends.prices import Price
from vmlbench.chat import Capability

DEFAULT_MODEL = "hf:HuggingFaceTB/SmolLM3-3B"


class Model(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    """A model's spec, with its settings from the models file."""

    backend: str
    name: str
    url: str | None = None  # Kept without its user, password and query.
    full_url: SecretStr | None = Field(default=None, exclude=True)
    alias: str | None = None  # Its name in the models file, where that is not its spec.
    display_name: str | None = Field(default=None, description="Its name in tables.")

    # What can change a reply.
    deployment: str | None = Field(
        default=None,
        description="A name that stands for the URL, so that runs follow a server that moves.",
    )
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = Field(
        default=None, description="How hard it reasons."
    )
    max_tokens: PositiveInt | None = Field(
        default=None,
        description="The cap on every reply, reasoning included, in place of the method's.",
    )
    service: Literal["deepseek", "openrouter"] | None = Field(
        default=None, description="The service, where a proxy's URL hides it."
    )
    options: dict[str, JsonValue] = Field(
        default={},
        description="Fields to add to each request, or an embedded engine's settings.",
    )

    # What the model can do.
    capabilities: frozenset[Capability] | None = Field(
        default=None, description="What it can do, where the backend can't know."
    )
    context_tokens: PositiveInt | None = Field(
        default=None,
        description="Its context. A run with clearly longer prompts is skipped.",
    )
    max_images: PositiveInt | None = Field(default=None, description="The most images in one call.")

    # How it is reached and paid.
    key_env: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z_][A-Za-z0-9_]*$",
        description="The name of an environment variable, not the key itself.",
    )
    price: Price | None = Field(
        default=None,
        description="Dollars per million tokens: `input`, `output`, `cache_read`, `cache_write`.",
    )
    concurrency: PositiveInt | None = Field(
        default=None,
        description="The most calls at a time to its endpoint. By default it adapts, up to 1,024.",
    )
    requests_per_minute: PositiveFloat | None = Field(
        default=None, description="Calls are spread evenly to stay within this."
    )
    tokens_per_minute: PositiveFloat | None = Field(
        default=None, description="A call counts as its estimated prompt and its cap on the reply."
    )
    priority: bool = Field(
        default=False,
        description="Tell vLLM which calls go first. Start it with `--scheduling-policy priority`.",
    )
    retries: NonNegativeInt = Field(default=9, description="Further attempts at a call.")
    timeout: PositiveFloat = Field(default=600, description="Seconds for one attempt.")
    deadline: PositiveFloat = Field(
        default=1800, description="Seconds for all attempts at a call, waits included."
    )

    @model_validator(mode="before")
    @classmethod
    def _set_secrets_aside(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if url := fields.get("url"):
            return {"full_url": url, **fields, "url": public_url(url)}
        return fields

    @property
    def spec(self) -> str:
        """The name that is printed and stored. It holds no secret."""
        return self.alias or f"{self.backend}:{self.name}" + (f"@{self.url}" if self.url else "")

    @property
    def identity(self) -> dict[str, Any]:
        """All of the above that can change a reply."""
        settings = self.model_dump(include={"effort", "max_tokens", "service", "options"})
        return {
            "backend": self.backend,
            "name": self.name,
            "deployment": self.deployment or self.url,
            **{name: value for name, value in settings.items() if value},
        }

    @property
    def key(self) -> str:
        return os.environ.get(self.key_env, "").strip() if self.key_env else ""

    @property
    def has_login(self) -> bool:
        return bool(self.basic_auth or self.query)

    @property
    def basic_auth(self) -> str:
        """The URL's user and password, as HTTP's basic scheme sends them."""
        login = unquote(f"{self._parts.username or ''}:{self._parts.password or ''}")
        return "" if login == ":" else b64encode(login.encode()).decode()

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self._parts.query))

    @property
    def _parts(self) -> SplitResult:
        return urlsplit(self.full_url.get_secret_value() if self.full_url else "")

    def redact(self, text: str) -> str:
        """Return `text` without this model's key or the secrets of its URL."""
        password = self._parts.password or self._parts.username or ""
        secrets = {self.key, self.basic_auth, password, unquote(password), self._parts.query}
        secrets.update(value for value in self.query.values() if len(value) > 7)
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text


def public_url(url: str) -> str:
    """Return `url` without its user, password, query and trailing slash."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    # With an @ past the host, what looks like the host and the path may be a user and a password.
    if not valid or "@" in parts.path + parts.query + parts.fragment:
        raise ValueError(
            "the URL should look like http://host:8000/v1, with any / ? or # in a password "
            "percent-encoded, and any @ after the host written %40"
        )
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"
