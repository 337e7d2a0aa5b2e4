"""One draw of a task's constants, layout or rule, with its data."""

from dataclasses import dataclass, field
from functools import cached_property

from vmlbench.learning.dataset import Dataset
from vmlbench.support.hashing import digest

TEST_ITEMS = 200


@dataclass(frozen=True)
class Instance(Dataset):
    rule: str = field(kw_only=True)  # For the reader of a report. No prompt holds it.

    @cached_property
    def digests(self) -> dict[str, str]:
        """Each seed has a test of its own, and only `train` may differ between seeds."""
        return {
            "train": digest([self.train, self.test]),
            "test": digest([self.answer, len(self.test)]),
        }
