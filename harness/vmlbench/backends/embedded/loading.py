"""Put a model on the best device, in a dtype that is fast there, under the engine that suits it."""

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

from vmlbench.backends.embedded.batching import BatchingEngine, can_batch
from vmlbench.backends.embedded.checkpoint import Checkpoint
from vmlbench.backends.embedded.engine import Engine
from vmlbench.backends.embedded.kernels import has_fast_bfloat16
from vmlbench.backends.embedded.options import Options
from vmlbench.backends.embedded.plain import PlainEngine
from vmlbench.backends.embedded.prompts import Codec

CACHE_BYTES = 4e9  # Where the cache shares the machine's memory.


def load(checkpoint: Checkpoint, options: Options) -> Engine:
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    device = _best_device() if options.device == "auto" else torch.device(options.device)
    dtype = _fast_dtype(device) if options.dtype == "auto" else options.dtype
    folder = checkpoint.folder
    if checkpoint.has_vision:
        from vmlbench.backends.embedded.vision import vision_codec

        model = _read_model(AutoModelForImageTextToText, folder, dtype).to(device)
        processor = AutoProcessor.from_pretrained(folder)  # type: ignore[no-untyped-call]
        codec = vision_codec(processor, model)
    else:
        codec = Codec(AutoTokenizer.from_pretrained(folder))
        if not codec.tokenizer.chat_template:
            raise ValueError("it has no chat template. Choose an instruction-tuned model.")
        model = _read_model(AutoModelForCausalLM, folder, dtype).to(device)
    version = f"{checkpoint.revision} {dtype}"
    if not can_batch(model.config):
        return PlainEngine(model, codec, version)
    cache_bytes = options.cache_gb * 1e9 if options.cache_gb else _cache_bytes(device)
    return BatchingEngine(model, codec, version, cache_bytes)


def _read_model(kind: Any, folder: Path, dtype: str) -> Any:
    model, report = kind.from_pretrained(folder, dtype=dtype, output_loading_info=True)
    if missing := report["missing_keys"]:  # transformers would leave them random.
        raise ValueError(f"its weights lack {min(missing)}. Download or save it again.")
    return model


def _best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def _fast_dtype(device: torch.device) -> str:
    if device.type == "cuda":
        return "bfloat16" if torch.cuda.get_device_capability(device)[0] >= 8 else "float16"
    if device.type == "mps":
        return "bfloat16"
    return "bfloat16" if has_fast_bfloat16() else "float32"


def _cache_bytes(device: torch.device) -> float:
    return torch.cuda.mem_get_info(device)[0] / 3 if device.type == "cuda" else CACHE_BYTES
