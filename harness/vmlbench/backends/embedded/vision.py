"""Prompts with images."""

import io
from functools import lru_cache
from typing import Any

import PIL.Image
from torch import Tensor
from transformers import BatchFeature

from vmlbench.backends.embedded.prompts import Codec, Patch, Picture, Prompt
from vmlbench.chat import Image, Message

REMEMBERED_IMAGES = 1024


class VisionCodec(Codec):
    """For any vision model: its processor lays out the whole prompt."""

    def __init__(self, processor: Any) -> None:
        super().__init__(processor.tokenizer)
        self.processor = processor
        resizer = processor.image_processor
        if hasattr(resizer, "max_image_size"):
            # One tile an image. By default even a thumbnail is blown up and cut into 17.
            resizer.do_image_splitting = False
            resizer.size = type(resizer.size)(**resizer.max_image_size)

    def model_inputs(self, prompt: Prompt) -> BatchFeature:
        if not prompt.images:
            return super().model_inputs(prompt)
        return self._process(prompt.text, [image.png for image in prompt.images])

    def _render(self, messages: tuple[Message, ...], effort: str | None) -> str:
        turns = [{"role": m.role, "content": [*map(self._part, m.parts)]} for m in messages]
        return self._apply(self.processor.chat_template, turns, effort)

    def _part(self, part: str | Image) -> dict[str, str]:
        if isinstance(part, Image):
            return {"type": "image"}
        return {"type": "text", "text": self._plain(part)}

    def _tokenize(self, text: str, images: list[Image]) -> Prompt:
        if not images:
            return super()._tokenize(text, images)
        inputs = self._process(text, [image.png for image in images])
        return Prompt(inputs["input_ids"][0].tolist(), text, images)

    def _process(self, text: str, pngs: list[bytes]) -> BatchFeature:
        inputs: BatchFeature = self.processor(
            text=[text], images=[[*map(_open, pngs)]], add_special_tokens=False, return_tensors="pt"
        )
        return inputs


class TileCodec(VisionCodec):
    """For SmolVLM and Idefics 3, where an image's vectors depend on nothing else in the prompt."""

    def __init__(self, processor: Any, model: Any) -> None:
        super().__init__(processor)
        self._model = model
        self._placeholder = model.config.image_token_id
        self._tile = lru_cache(REMEMBERED_IMAGES)(self._lay_out)
        self._vectors = lru_cache(REMEMBERED_IMAGES)(self._encode)

    def _tokenize(self, text: str, images: list[Image]) -> Prompt:
        prompt = Prompt([], text, images)
        remaining = iter(images)
        for token in Codec._tokenize(self, text, images).tokens:
            if token == self._placeholder:
                tokens, patches = self._tile(next(remaining).png)
                prompt.patches |= {len(prompt.tokens) + at: patch for at, patch in patches}
                prompt.tokens += tokens
            else:
                prompt.tokens.append(token)
        return prompt

    def _lay_out(self, png: bytes) -> tuple[list[int], list[tuple[int, Patch]]]:
        """An image's tokens, and the patch for each position that takes one."""
        tokens = self._process(self.processor.image_token, [png])["input_ids"][0].tolist()
        picture = Picture(png, self._vectors)
        positions = [at for at, token in enumerate(tokens) if token == self._placeholder]
        return tokens, [(at, Patch(picture, place)) for place, at in enumerate(positions)]

    def _encode(self, png: bytes) -> Tensor:
        pixels = self._process(self.processor.image_token, [png])["pixel_values"]
        features = self._model.get_image_features(pixels.to(self._model.device), return_dict=True)
        vectors: Tensor = features.pooler_output[0]
        return vectors


def vision_codec(processor: Any, model: Any) -> Codec:
    if model.config.model_type == "idefics3":
        return TileCodec(processor, model)
    return VisionCodec(processor)


def _open(png: bytes) -> PIL.Image.Image:
    return PIL.Image.open(io.BytesIO(png)).convert("RGB")
