"""Drawing the training rows and the test rows, so that no row is among both."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.tabular.options import TableOptions

SIZE = 100  # Of the training set and of the test set, where the table has enough rows.
TEST_SHARE = 0.2
MIN_ROWS = 5
MIN_POOL = 500


@dataclass(frozen=True)
class Draw:
    """Rows are known by their position in `targets`. Those from `own` on are a test set's."""

    targets: Sequence[Any]
    labels: Sequence[Any]
    own: int
    options: TableOptions
    size: int = SIZE

    @property
    def _size(self) -> int:
        return max(self.size, 2 * len(self.labels))

    def pool(self) -> list[int]:
        """Return the rows that may be drawn, in a random order with each class in its share."""
        order = Random(0).sample(range(len(self.targets)), len(self.targets))
        classes: defaultdict[Any, list[int]] = defaultdict(list)
        for n in order:
            classes[self.targets[n] if self.labels else None, n < self.own].append(n)
        rank = {n: (k + 0.5) / len(rows) for rows in classes.values() for k, n in enumerate(rows)}
        firsts = {rows[0] for (_, training), rows in classes.items() if training}
        order.sort(key=lambda n: (n not in firsts, rank[n]))  # Training sees every class.
        train, test = self.options.train_size or self._size, self.options.test_size or self._size
        own = [n for n in order if n < self.own][: max(MIN_POOL, 2 * (train + test))]
        return own + [n for n in order if n >= self.own][:test]

    def split(self, inputs: Mapping[int, Hashable]) -> tuple[list[int], list[int], list[str]]:
        """Part the pool, of which `inputs` has each row's. Return both sides, and notes."""
        notes, groups = [], inputs
        if self._repeat_by_chance(inputs):
            groups = {n: n for n in inputs}
            notes.append(
                "The inputs take so few values that rows are equal by chance. They count as "
                "separate cases, and can be on both sides of the split."
            )
        elif repeats := len(inputs) - len(set(inputs.values())):
            notes.append(
                f"Duplicates: {repeats:,} of the {len(inputs):,} rows looked at repeat another's "
                "inputs. No such inputs are on both sides of the split."
            )
        train, test = self._parted(groups) if self.own == len(self.targets) else self._given(groups)
        wanted_train, wanted_test = self.options.train_size, self.options.test_size
        if len(train) < (wanted_train or 2) or len(test) < (wanted_test or 1):
            apart = (
                ", once duplicates are kept apart"
                if len(set(groups.values())) < len(groups)
                else ""
            )
            remedy = "Lower train_size or test_size" if wanted_train or wanted_test else "Add rows"
            raise UsageError(
                f"Its {len(self.targets):,} rows are too few to train and test on{apart}. {remedy}."
            )
        return train, test, notes

    def _repeat_by_chance(self, inputs: Mapping[int, Hashable]) -> bool:
        """Copies agree on the target. If most rows repeat and many disagree, they are no copies."""
        outcomes = defaultdict(set)
        for n, row in inputs.items():
            outcomes[row].add(self.targets[n])
        if len(outcomes) > len(inputs) / 2:
            return False
        mixed = sum(len(outcomes[row]) > 1 for row in inputs.values())
        return mixed > len(inputs) / 4 or len(outcomes) < max(MIN_ROWS, 2 * len(self.labels))

    def _given(self, groups: Mapping[int, Hashable]) -> tuple[list[int], list[int]]:
        """The user's test rows stay, and their copies leave the training rows."""
        test = [n for n in groups if n >= self.own]
        tested = {groups[n] for n in test}
        train = [n for n, group in groups.items() if group not in tested]
        return train[: self.options.train_size or self._size], test

    def _parted(self, groups: Mapping[int, Hashable]) -> tuple[list[int], list[int]]:
        wanted_train, wanted_test = self.options.train_size, self.options.test_size
        spare = len(groups) - (wanted_train or self._size)
        share = spare if wanted_train else max(spare, round(TEST_SHARE * len(groups)))
        test_size = wanted_test or max(1, min(self._size, share))
        copies, left = Counter(groups.values()), len(groups)
        train: list[int] = []
        trained = set()
        for n, group in groups.items():
            if len(train) == (wanted_train or self._size):
                break
            if group not in trained and left - copies[group] >= test_size:
                trained.add(group)
                left -= copies[group]
            if group in trained:
                train.append(n)
        test = [n for n, group in groups.items() if group not in trained]
        return train, test[: wanted_test or self._size]
