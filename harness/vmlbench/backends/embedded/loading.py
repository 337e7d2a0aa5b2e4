"""Put a model on its device, in its precision, under the engine that suits it."""

from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import (
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
)

from vmlbench.backends.embedded.attention import Store
from vmlbench.backends.embedded.batching import BatchingEngine, can_batch
from vmlbench.backends.embedded.checkpoint import Checkpoint
from vmlbench.backends.embedded.engine import Engine
from vmlbench.backends.embedded.masked import MaskedStore
from vmlbench.backends.embedded.options import Options
from vmlbench.backends.embedded.plain import PlainEngine
from vmlbench.backends.embedded.precision import Placement, place
from vmlbench.backends.embedded.prompts import Codec
from vmlbench.support.downloads import cache_folder

CACHE_BYTES = 3e9  # Where the cache shares the machine's memory.

# The last model stays loaded, since a program such as an estimator opens it again for each call.
_loaded: dict[tuple[str, Placement], tuple[Any, Any]] = {}


def load(checkpoint: Checkpoint, options: Options) -> Engine:
    placement = place(checkpoint, options)
    key = checkpoint.revision, placement
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = _read(checkpoint, *placement)
    model, processor = _loaded[key]
    if checkpoint.has_vision:
        from vmlbench.backends.embedded.vision import vision_codec

        codec = vision_codec(processor, model)
    else:
        codec = Codec(processor)
    version = f"{checkpoint.revision} {placement.dtype}"
    if not can_batch(model.config):
        return PlainEngine(model, codec, version)
    cache_bytes = options.cache_gb * 1e9 if options.cache_gb else _cache_bytes(model.device)
    return BatchingEngine(model, codec, version, _store(model, placement.dtype, cache_bytes))


def _store(model: Any, dtype: str, size: float) -> Store:
    config = model.get_decoder().config
    if dtype != "int8":
        return MaskedStore(config, size, model.get_input_embeddings().weight)
    from vmlbench.backends.embedded.paged import PagedStore

    return PagedStore(config, size)


def _read(checkpoint: Checkpoint, device: str, dtype: str) -> tuple[Any, Any]:
    """Return the model, and its tokenizer or processor."""
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    if checkpoint.has_vision:
        processor = AutoProcessor.from_pretrained(checkpoint.folder)  # type: ignore[no-untyped-call]
        return _read_model(AutoModelForImageTextToText, checkpoint, dtype).to(device), processor
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder)
    if not tokenizer.chat_template:
        raise ValueError("it has no chat template. Choose an instruction-tuned model.")
    return _read_model(AutoModelForCausalLM, checkpoint, dtype).to(device), tokenizer


def _read_model(kind: Any, checkpoint: Checkpoint, dtype: str) -> Any:
    if dtype != "int8":
        return _read_weights(kind, checkpoint.folder, dtype)
    from vmlbench.backends.embedded import int8

    # In their own dtype the weights stay on disk, so those that the cache replaces are never read.
    model = _read_weights(kind, checkpoint.folder, "auto")
    cache = cache_folder(f"int8/{checkpoint.revision}-{int8.LAYOUT}")
    int8.quantize([*model.get_decoder().modules(), model], cache)
    embedding = model.get_input_embeddings()  # Only the rows that are looked up are read.
    embedding.register_forward_hook(lambda _, __, rows: rows.float())
    for module in model.modules():
        if module is not embedding:
            for parameter in module.parameters(recurse=False):
                parameter.data = parameter.data.float()
    return model


def _read_weights(kind: Any, folder: Path, dtype: str) -> Any:
    model, report = kind.from_pretrained(folder, dtype=dtype, output_loading_info=True)
    if missing := report["missing_keys"]:  # transformers would leave them random.
        raise ValueError(f"its weights lack {min(missing)}. Download or save it again.")
    return model


def _cache_bytes(device: torch.device) -> float:
    return torch.cuda.mem_get_info(device)[0] / 3 if device.type == "cuda" else CACHE_BYTES
