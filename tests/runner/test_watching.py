"""What `run` shows of the learning, in a terminal, a notebook and a pipe."""

import asyncio
import math
import os
import sys
from contextlib import suppress
from threading import Event, Thread
from types import SimpleNamespace
from unicodedata import category

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.display import DisplayHandle
from rich.cells import cell_len
from rich.console import Console

from vmlbench.events import DescriptionChanged, RunEnded, StepEnded
from vmlbench.learning.answers import Label
from vmlbench.learning.dataset import Dataset
from vmlbench.runner import notebook_lines
from vmlbench.runner.learning_view import LearningView
from vmlbench_suites.vml.tasks.regression import LINEAR

TWO_STEPS = {"task": "linear", "method": "vml", "seeds": 1, "settings": {"steps": 2}}
REGRESSION = LINEAR.load(0, None)


def job(name, data=REGRESSION):
    manifest = SimpleNamespace(task=name, seed=0, method="vml", variant={}, models={})
    (may_call := asyncio.Event()).set()
    run = SimpleNamespace(manifest=manifest, data=data)
    return SimpleNamespace(id=name, run=run, may_call=may_call)


def lines(view, width=60, height=20):
    return [line.plain for line in view.lines(Console(), width, height)]


def after(scores=(), descriptions=(), data=REGRESSION):
    view = LearningView([job("a", data)])
    for step, text in enumerate(descriptions, 1):
        view.take(DescriptionChanged("a", step, text))
    for step, score in enumerate(scores, 1):
        view.take(StepEnded("a", step, score))
    return view


class Watcher:
    """Holds a run at its second step, until the screen has that step and its description."""

    def __init__(self):
        self.screen, self.description, self.seen = "", "", Event()

    def show(self, text):
        self.screen += text
        if self.description in self.screen.partition("step 2 · batch MSE")[2] != "":
            self.seen.set()

    def __call__(self, event):
        if isinstance(event, DescriptionChanged):
            self.description = event.description
        if isinstance(event, StepEnded) and event.step == 2:
            assert self.description
            assert self.seen.wait(20), self.screen


def test_a_terminal_shows_the_newest_description(run, monkeypatch):
    watcher, (reader, writer) = Watcher(), os.openpty()

    def read():
        with suppress(OSError), os.fdopen(reader, encoding="utf-8") as screen:
            while sign := screen.read(1):
                watcher.show(sign)

    (thread := Thread(target=read, daemon=True)).start()
    monkeypatch.setenv("TERM", "xterm")
    with os.fdopen(writer, "w", encoding="utf-8") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", terminal)
        run("vml-vs-icl", **TWO_STEPS, callbacks=[watcher])
    thread.join()
    assert "linear · run 1 · vml" in watcher.screen


def test_a_notebook_shows_it_as_plain_text_and_clears_it(run, monkeypatch):
    watcher, bundles = Watcher(), []

    def update(handle, bundle, raw):
        bundles.append(bundle)
        watcher.show(bundle["text/plain"])

    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setattr(notebook_lines, "REFRESH_SECONDS", 0.01)
    monkeypatch.setattr(DisplayHandle, "update", update)
    run("vml-vs-icl", **TWO_STEPS, callbacks=[watcher])
    assert {kind for bundle in bundles for kind in bundle} == {"text/plain"}
    assert bundles[-1] == {"text/plain": ""}


@pytest.mark.parametrize("forced", ["", "1"])
def test_a_pipe_gets_one_plain_line(run, capsys, monkeypatch, forced):
    monkeypatch.setenv("FORCE_COLOR", forced)
    monkeypatch.setenv("TERM", "xterm")
    run("vml-vs-icl", **TWO_STEPS)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("1/1 runs")
    assert line.isprintable()


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([5], "step 1 · batch MSE 5"),
        ([1e4, 10, 0.001], "step 3 · batch MSE 1e+04 → 0.001 █▅▁"),
        ([None, 2, math.inf, 0, math.nan], "step 5 · batch MSE none → none  █ ▁"),
        ([9] * 500 + [1] * 500, "step 1000 · batch MSE 9 → 1 " + "█" * 10 + "▁" * 10),
    ],
)
def test_the_loss_so_far(scores, expected):
    assert lines(after(scores))[1].strip() == expected


def test_accuracy_is_drawn_from_none_to_all():
    view = after([0.4, 0.6], data=Dataset(Label(), [], []))
    assert lines(view)[1].strip() == "step 2 · batch Acc. 40% → 60% ▄▅"


def test_a_models_text_stays_text():
    view = after([1], ["\x1b[2J[red]a[/]\r\n:smile: <b>\u202e"])
    assert lines(view)[2:] == [r"  \x1b[2J[red]a[/] :smile: <b>\u202e"]


def test_a_long_description_is_shown_from_its_first_change():
    old = "An old rule. " * 50_000
    assert lines(after([1], [old]), height=5)[2].startswith("  An old rule.")
    assert lines(after([1], [old]), height=5)[3].endswith("…")
    grown = after([1], [old, f"{old} A new one."])
    assert lines(grown)[2:] == ["  … An old rule. An old rule. A new one."]
    assert lines(after([1], ["Rule A.", "Rule A. Rule B."]))[2:] == ["  Rule A. Rule B."]


def test_a_run_keeps_its_place_until_it_ends_or_is_paused():
    jobs = [job(name) for name in "abcde"]
    view = LearningView(jobs)
    for name in "abcdeedcba":
        view.take(StepEnded(name, 1, 1.0))
    assert [line[:5] for line in lines(view)[::2]] == ["a · r", "b · r", "c · r", "and 2"]
    view.take(RunEnded("a", "complete", {}, ""))
    jobs[2].may_call.clear()
    assert [line[0] for line in lines(view)[::2]] == ["b", "d", "e"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.none() | st.floats(), max_size=30),
    st.lists(st.text(st.characters() | st.sampled_from(" \n\x1b模😀\u200d")).map(lambda t: t * 9)),
    st.integers(1, 90),
    st.integers(-1, 30),
)
def test_whatever_it_shows_fits_the_window(scores, descriptions, width, height):
    shown = lines(after(scores, descriptions), width, height)
    assert len(shown) <= max(height, 0)
    assert all(cell_len(line) <= width for line in shown)
    assert not {"Cc", "Cs", "Zl", "Zp"} & {category(sign) for line in shown for sign in line}
