from io import StringIO
from types import SimpleNamespace
from unittest.mock import Mock

from rich.console import Console

from vmlbench.chat import Reply
from vmlbench.events import StepEnded
from vmlbench.hpo.problem import Problem
from vmlbench.runner import progress


class Job:
    id, skip_reason, calls_left = "run", "", 30


def test_the_time_left_leaves_out_the_wait_for_the_first_reply(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    shown = progress.Progress([Job()], Console(quiet=True))
    gateway = SimpleNamespace(model=SimpleNamespace(spec="hf:slow-to-load"))
    for reply in range(progress.FEWEST_REPLIES):
        assert "left" not in shown.line()
        clock.now = 600 + 2 * reply
        shown.called(gateway, Reply(""))
    assert shown.line().endswith("0:01:00 left")


def test_a_search_that_makes_no_call_logs_its_trials(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    search, console = Job(), Console(file=StringIO())
    search.calls_left, search.run = 0, SimpleNamespace(data=Mock(Problem))
    shown = progress.Progress([search], console)
    for trial in (1, 2, 3):
        clock.now += 20
        shown.take(StepEnded("run", trial, 0.5))
    assert console.file.getvalue() == "0/1 runs · 2 trials · 0:00:40\n"
