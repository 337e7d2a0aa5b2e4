"""Ready features of a classification problem, and their file."""

from dataclasses import dataclass, fields
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from vmlbench.errors import UsageError
from vmlbench.support.hashing import digest


@dataclass(frozen=True)
class Features:
    train_x: NDArray[np.float32]
    train_y: NDArray[np.int64]  # Classes are numbered from 0.
    test_x: NDArray[np.float32]
    test_y: NDArray[np.int64]

    @cached_property
    def digest(self) -> str:
        arrays = [getattr(self, field.name) for field in fields(self)]
        return digest([[array.shape, sha256(array.tobytes()).hexdigest()] for array in arrays])

    @cached_property
    def classes(self) -> int:
        return int(self.train_y.max()) + 1

    @classmethod
    def read(cls, path: Path) -> Self:
        names = [field.name for field in fields(cls)]

        def refusal(cause: object) -> UsageError:
            return UsageError(
                f"Can't use the features in {path}: {cause}. Save the arrays {', '.join(names)} "
                "with numpy.savez: a row of numbers and a label for each post."
            )

        try:
            with path.open("rb") as file, np.load(file) as stored:
                train_x, train_y, test_x, test_y = (stored[name] for name in names)
            train_x, test_x = train_x.astype(np.float32), test_x.astype(np.float32)
        except KeyError as error:
            raise refusal(error.args[0]) from error
        except (OSError, EOFError, BadZipFile, TypeError, ValueError) as error:
            raise refusal("it is not an .npz file of plain arrays") from error
        train_y, test_y = train_y.ravel(), test_y.ravel()
        for name, x, y in (("train", train_x, train_y), ("test", test_x, test_y)):
            if x.ndim != 2 or x.shape != (len(y), train_x.shape[1]) or len(y) < 2:
                raise refusal(f"{name}_x has the shape {x.shape}, for {len(y)} labels")
            if not np.isfinite(x).all():
                raise refusal(f"{name}_x holds NaN or infinity")
        classes = np.unique(train_y)
        if len(classes) < 2 or not np.isin(test_y, classes).all():
            raise refusal("train_y must hold two classes or more, and all those of test_y")
        train_y, test_y = (classes.searchsorted(y).astype(np.int64) for y in (train_y, test_y))
        return cls(train_x, train_y, test_x, test_y)
