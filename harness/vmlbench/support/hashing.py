"""Digests that are the same on every machine and in every release."""

from hashlib import sha256

import msgspec

_encoder = msgspec.json.Encoder(order="sorted")


def digest(value: object) -> str:
    """Return 16 hex digits of the SHA-256 of `value` as compact JSON with sorted keys."""
    return sha256(_encoder.encode(value)).hexdigest()[:16]
