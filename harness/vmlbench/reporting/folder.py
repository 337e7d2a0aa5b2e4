"""The `reports/` folder. An inventory tells the files that vmlbench wrote from a user's."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from vmlbench.chat import Record
from vmlbench.errors import UsageError
from vmlbench.store.files import read_bytes, read_json, write_json, writing
from vmlbench.support.hashing import digest
from vmlbench.support.processes import in_processes

INVENTORY = ".vmlbench.json"
_DRAFT = ".vmlbench-draft-"


@dataclass(frozen=True)
class Output:
    path: str  # Within the folder, with forward slashes.
    recipe: str  # A digest of what it shows. Unlike its bytes, that is the same on any machine.
    make: Callable[[], bytes]
    is_slow: bool = False  # It is worth another process, where those of one recipe stay together.

    @classmethod
    def text(cls, path: str, text: str) -> Self:
        return cls(path, digest(text), text.encode)


class _Item(Record, frozen=True):
    recipe: str
    contents: tuple[str, ...]  # Digests. While a file is being replaced, the old one too.


class Folder:
    def __init__(self, root: Path, in_scope: Callable[[str], bool]) -> None:
        """Files of an earlier report stay as they are, unless their path is `in_scope`."""
        self.root, self.in_scope = root, in_scope
        self.items: dict[str, _Item] = {}
        if (root / INVENTORY).exists():
            listed = read_json(root / INVENTORY, dict[str, _Item])
            self.items = {path: listed[path] for path in listed if _stays_inside(Path(path))}

    def stale(self, outputs: Iterable[Output]) -> list[str]:
        """List the files that `write` would add, replace or remove."""
        current = {output.path: self._is_current(output) for output in outputs}
        return sorted([path for path in current if not current[path]] + self._leftovers(current))

    def write(self, outputs: Iterable[Output]) -> None:
        """Make every file aside, then move them in. A failure leaves the last report whole."""
        with writing(self.root):
            self.root.mkdir(parents=True, exist_ok=True)
            for abandoned in self.root.glob(f"{_DRAFT}*/"):
                shutil.rmtree(abandoned)
            with TemporaryDirectory(prefix=_DRAFT, dir=self.root) as aside:
                wanted, drafts = {}, {}
                for number, (output, content) in enumerate(self._made(outputs)):
                    if content is None:
                        wanted[output.path] = self.items[output.path]
                        continue
                    wanted[output.path] = _Item(output.recipe, (_digest(content),))
                    self._refuse_users_file(output.path, wanted[output.path])
                    drafts[output.path] = Path(aside, str(number))
                    drafts[output.path].write_bytes(content)
                self._move_in(drafts, wanted)
            for path in self._leftovers(wanted):
                self._remove(path)
        kept = {path: item for path, item in self.items.items() if not self.in_scope(path)}
        self._save(kept | wanted)

    def _made(self, outputs: Iterable[Output]) -> Iterator[tuple[Output, bytes | None]]:
        """Give each output with its content, or with None if its file is current."""
        slow = defaultdict(list)
        for output in outputs:
            if self._is_current(output):
                yield output, None
            elif output.is_slow:
                slow[output.recipe].append(output)
            else:
                yield output, output.make()
        groups = list(slow.values())
        for group, contents in zip(groups, in_processes(_make_all, groups), strict=True):
            yield from zip(group, contents, strict=True)

    def _move_in(self, drafts: dict[str, Path], wanted: dict[str, _Item]) -> None:
        either = {path: _Item("", self._known(path) + wanted[path].contents) for path in drafts}
        self._save(self.items | either)
        for path, draft in drafts.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            draft.replace(self.root / path)

    def _save(self, items: dict[str, _Item]) -> None:
        write_json(self.root / INVENTORY, dict(sorted(items.items())))

    def _remove(self, path: str) -> None:
        (self.root / path).unlink()
        with suppress(OSError):  # Up to the first folder that holds something else.
            for parent in Path(path).parents[:-1]:
                (self.root / parent).rmdir()

    def _refuse_users_file(self, path: str, new: _Item) -> None:
        if self._on_disk(path) not in (None, *self._known(path), *new.contents):
            why = "edited" if path in self.items else "not written by vmlbench"
            raise UsageError(
                f"{self.root / path} was {why}, and the report would replace it. "
                "Move it away, or name another folder with --out."
            )

    def _leftovers(self, wanted: Iterable[str]) -> list[str]:
        unwanted = self.items.keys() - set(wanted)
        return [path for path in unwanted if self.in_scope(path) and self._is_ours(path)]

    def _is_current(self, output: Output) -> bool:
        item = self.items.get(output.path)
        return item is not None and item.recipe == output.recipe and self._is_ours(output.path)

    def _is_ours(self, path: str) -> bool:
        return self._on_disk(path) in self._known(path)

    def _known(self, path: str) -> tuple[str, ...]:
        return self.items[path].contents if path in self.items else ()

    def _on_disk(self, path: str) -> str | None:
        return _digest(read_bytes(self.root / path)) if (self.root / path).exists() else None


def _make_all(outputs: list[Output]) -> list[bytes]:
    return [output.make() for output in outputs]


def _digest(content: bytes) -> str:
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]  # Git may change line ends.


def _stays_inside(path: Path) -> bool:
    return not path.anchor and ".." not in path.parts
