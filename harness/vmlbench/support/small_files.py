"""Reading the small text files that users edit."""

import re
import tomllib
from pathlib import Path
from typing import Any

from vmlbench.errors import UsageError

MAX_BYTES = 1_000_000


def read_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problem = re.sub(r"://\S*@", "://", str(error))  # It may quote a URL with a password.
        raise UsageError(f"It is not valid TOML: {problem}.") from None


def read_small_file(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"It is over {MAX_BYTES // 10**6} MB. Check the file's name.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Can't read it: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError("It is not UTF-8. Save it as UTF-8.") from None
