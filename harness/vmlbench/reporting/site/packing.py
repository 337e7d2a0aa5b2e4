"""Data for the viewer. A page on disk may not fetch, so each file is a script."""

import gzip
from base64 import b64encode
from functools import partial

import msgspec

from vmlbench.reporting.folder import Output
from vmlbench.support.hashing import digest


def packed(path: str, content: object) -> Output:
    """Replies repeat themselves, so compression keeps a committed report small."""
    return Output(path, digest(content), partial(_script, content))


def _script(content: object) -> bytes:
    return b'receive("%s");\n' % b64encode(gzip.compress(msgspec.json.encode(content), 6, mtime=0))
