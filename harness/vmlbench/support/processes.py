"""Sharing slow, independent tasks between the cores."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
MOST_PROCESSES = 8
FEWEST_TASKS = 3  # For a process, which takes a second to start.


def in_processes(function: Callable[[T], R], tasks: Sequence[T]) -> list[R]:
    """Give the results in order. Unlike `multiprocessing`, joblib doesn't rerun a user's script."""
    if (wanted := min(len(tasks) // FEWEST_TASKS, MOST_PROCESSES)) < 2:
        return list(map(function, tasks))
    from joblib import Parallel, cpu_count, delayed

    return list(Parallel(min(wanted, cpu_count()))(map(delayed(function), tasks)))
