"""A report does its slow work only where something changed, and on every core."""

from dataclasses import replace

import pytest

from vmlbench.analysis import updates
from vmlbench.reporting import plotting
from vmlbench.reporting.figure import Figure, Line, Panel
from vmlbench.reporting.folder import Folder, Output
from vmlbench.reporting.page import Page
from vmlbench.store.runs import open_run


def figure(title, *y):
    return Figure(title, [Panel([Line(range(len(y)), y)])])


def write(out, *figures):
    Folder(out, bool).write(Page("page", "page", "", [], lambda: figures).figure_files())
    return {path.name: path.read_bytes() for path in (out / "page").iterdir()}


def test_only_a_figure_that_changed_or_lost_a_file_is_drawn_again(tmp_path, monkeypatch):
    drawn = []

    def plot(shown):
        drawn.append(shown.title)
        return dict.fromkeys(["svg", "pdf"], repr(shown).encode())

    monkeypatch.setattr(plotting, "plot", plot)
    monkeypatch.setattr(plotting, "plot_narrow", lambda shown: repr(shown).encode())
    a, b, c = figure("a", 1, 2), figure("b", 1, 2), figure("c", 1, 2)
    write(tmp_path / "kept", a, b, c)
    (tmp_path / "kept" / "page" / "c.pdf").unlink()
    later = replace(a, notes=["Notes are not drawn."]), figure("b", 1, 2.001), c
    files = write(tmp_path / "kept", *later)
    assert drawn == ["a", "b", "c", "b", "c"]
    assert files == write(tmp_path / "fresh", *later)


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setattr("vmlbench.support.processes.FEWEST_TASKS", 1)


@pytest.mark.usefixtures("two_cores")
def test_figures_drawn_in_other_processes_are_the_same_files(tmp_path, monkeypatch):
    a, b = figure("a", 1, 2), figure("b", 3, None, 1)
    write(tmp_path / "here", a)
    one_by_one = write(tmp_path / "here", a, b)
    monkeypatch.delattr(plotting, "plot")
    assert write(tmp_path / "there", a, b) == one_by_one


@pytest.mark.usefixtures("two_cores")
def test_a_fault_in_another_process_leaves_the_last_report_whole(tmp_path):
    Folder(tmp_path, bool).write([Output.text("a", "old")])
    faulty = [Output(name, name, lambda: 1 / 0, is_slow=True) for name in "bc"]
    with pytest.raises(ZeroDivisionError):
        Folder(tmp_path, bool).write([Output.text("a", "new"), *faulty])
    assert (tmp_path / "a").read_bytes() == b"old"
    assert len(list(tmp_path.iterdir())) == 2  # With the inventory.


def test_a_runs_updates_are_read_once_each_time_it_is_opened(tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(updates, "_count", read.append)
    first, second = open_run(tmp_path), open_run(tmp_path)
    for run in (first, first, second):
        updates.updates_of(run)
    assert read == [first, second]
