"""A model's files, on the Hugging Face Hub or in a folder. Nothing here imports torch."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from vmlbench.backends.base import Profile
from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.chat import Capability
from vmlbench.errors import ModelUnavailableError, UsageError, needs_extra, unknown

SETTINGS = (".json", ".jinja", ".txt", ".model")  # Of the model, tokenizer and processor.
WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"
# Here tokens meet only in plain softmax attention, and the logits are a linear map of the last
# state. The tests compare each with transformers' own forward pass.
ARCHITECTURES = ("gemma3_text", "llama", "mistral", "olmo2", "phi3", "qwen2", "qwen3", "smollm3")
SUGGESTED = (
    DEFAULT_MODEL.removeprefix("hf:"),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "HuggingFaceTB/SmolVLM-256M-Instruct",
)


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str

    @cached_property
    def config(self) -> dict[str, Any]:
        return _read_json(self.folder / "config.json")

    @property
    def architecture(self) -> str:
        """Of the part that writes text."""
        return str(self.config.get("text_config", self.config).get("model_type"))

    @property
    def has_vision(self) -> bool:
        return "vision_config" in self.config

    @property
    def context_tokens(self) -> int | None:
        text = self.config.get("text_config", self.config)
        tokens: int | None = text.get("max_position_embeddings") or text.get("n_positions")
        return tokens

    @property
    def max_images(self) -> int | None:
        """How many images alone would fill the context, where each takes a fixed share."""
        if self.config.get("model_type") != "idefics3" or not self.context_tokens:
            return None
        vision = self.config["vision_config"]
        pixels_per_token = vision.get("patch_size", 32) * self.config.get("scale_factor", 2)
        side: int = vision.get("image_size", 224) // pixels_per_token
        return self.context_tokens // (side**2 + 3)  # Three tokens frame each image.

    @property
    def profile(self) -> Profile:
        """What the model can do in this process."""
        capabilities: set[Capability] = {"text", "prompt_logprobs"}
        if self.has_vision:
            capabilities.add("images")
        return Profile(
            frozenset(capabilities),
            self.revision,
            self.max_images,
            self.context_tokens,
            in_process=True,
        )

    def download(self) -> None:
        """Fetch what is missing. The weights come last, so their presence vouches for the rest."""
        if _is_complete(self.folder):
            return
        from huggingface_hub import hf_hub_download, list_repo_files

        try:
            files = list_repo_files(self.name, revision=self.revision)
            if WEIGHTS not in files and INDEX not in files:
                raise FileNotFoundError("it has no safetensors weights")
            for file in files:
                if "/" not in file and file.endswith(SETTINGS):
                    hf_hub_download(self.name, file, revision=self.revision)
            for file in _weight_files(self.folder):
                hf_hub_download(self.name, file, revision=self.revision)
        except Exception as error:
            raise ModelUnavailableError(f"Can't download hf:{self.name}: {gist(error)}") from error


def locate(name: str, revision: str) -> Checkpoint:
    """Find a model, fetching at most its `config.json`."""
    folder = Path(name).expanduser()
    if folder.is_dir() or folder.is_absolute() or name.startswith("."):
        if not _is_complete(folder):
            raise UsageError(
                f"{name} is not a model's folder. It needs config.json, tokenizer_config.json "
                "and safetensors weights, as `save_pretrained` writes them."
            )
        return Checkpoint(name, folder, _fingerprint(folder))
    snapshot = _fetch_config(name, revision).parent
    return Checkpoint(name, snapshot, snapshot.name)


def gist(error: BaseException) -> str:
    """The first line of a library's error."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _fetch_config(name: str, revision: str) -> Path:
    with needs_extra("local"):
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache
    try:
        cached = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(name, "config.json", revision=revision))
    except errors.GatedRepoError as error:
        raise UsageError(
            f"hf:{name} is gated. Accept its terms on its Hugging Face page and set HF_TOKEN."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise UsageError(f"hf:{name} has no revision {revision!r}.") from error
    except errors.LocalEntryNotFoundError as error:
        hint = "" if name in SUGGESTED else f"{unknown('model', name, SUGGESTED)} "
        raise UsageError(
            f"{hint}Neither the cache nor the Hugging Face Hub supplied {name} at {revision!r}. "
            "Check the name and the network."
        ) from error
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        raise unknown("model", name, SUGGESTED) from error


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except ValueError as error:
        raise UsageError(f"{path} is damaged ({error}). Download or save it again.") from error


def _weight_files(folder: Path) -> list[str]:
    if (folder / INDEX).exists() and not (folder / WEIGHTS).exists():
        return sorted(set(_read_json(folder / INDEX)["weight_map"].values()))
    return [WEIGHTS]


def _is_complete(folder: Path) -> bool:
    needed = ["config.json", "tokenizer_config.json", *_weight_files(folder)]
    return all((folder / file).exists() for file in needed)


def model_files(folder: Path) -> list[Path]:
    """List a folder's settings and weights."""
    settings = sorted(path.name for path in folder.iterdir() if path.suffix in SETTINGS)
    return [folder / name for name in [*settings, *_weight_files(folder)]]


def _fingerprint(folder: Path) -> str:
    """A digest of the weights and settings, which a copy of the folder shares."""
    total = hashlib.sha256()
    for path in model_files(folder):
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:40]
