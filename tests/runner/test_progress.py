from types import SimpleNamespace

from rich.console import Console

from vmlbench.chat import Reply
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
