"""Every suite at full size, in one shared run of one seed."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

import vmlbench
from tests.server import LlmServer
from tests.vml.support import SUITES, cells
from vmlbench.analysis.board import Board
from vmlbench.registry import Registry
from vmlbench.reporting.table import DASH
from vmlbench.store.runs import StoredRun

DOCS = Path(__file__).parents[2] / "docs"
every_suite = pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)


@dataclass
class Everything:
    runs: list[StoredRun]
    served: int
    folder: Path

    @property
    def board(self):
        return Board(self.runs, [arm for each in SUITES.values() for arm in each.arms], seeds=1)


@pytest.fixture(scope="module")
def everything(tmp_path_factory, noise_images):
    folder = tmp_path_factory.mktemp("everything")
    with LlmServer(record=False) as server:
        model = f"vllm:player@{server.url}"
        summary = vmlbench.run(*SUITES, model=model, seeds=1, results=folder, data_dir=noise_images)
    assert summary.complete
    return Everything(summary.runs, server.answered, folder)


def planned_calls(run, data_dir):
    registry, manifest = Registry.installed(), run.manifest
    method = registry.methods[manifest.method].with_settings(manifest.settings)
    data = registry.tasks[manifest.task].load(manifest.seed, data_dir)
    counts = {}
    for calls in method.calls(data, frozenset(run.result.tests)):
        counts[calls.role] = counts.get(calls.role, 0) + calls.count
    return counts


def made_calls(run):
    return {role: spending.calls for role, spending in run.result.spending.items()}


def test_every_run_makes_exactly_the_calls_that_it_plans(everything, noise_images):
    for run in everything.runs:
        assert made_calls(run) == planned_calls(run, noise_images), run.id
    assert everything.served == sum(sum(made_calls(run).values()) for run in everything.runs)


def test_calls_are_exact_with_every_setting_at_once(run, scorer):
    settings = {
        "train_size": 13,
        "test_size": 2,
        "batch_size": 5,
        "epochs": 2,
        "indirect": True,
        "update": "summarize",
        "interpreter": True,
    }
    summary = run("ensemble", "ape", model=scorer, seeds=1, curves=True, settings=settings)
    assert [made_calls(each) for each in summary.runs] == [
        planned_calls(each, None) for each in summary.runs
    ]


def test_suites_share_their_runs(everything):
    plain = [run for run in everything.runs if run.id.startswith("linear-vml") and not run.variant]
    assert [sum(made_calls(run).values()) for run in plain] == [260]


@every_suite
def test_tables_have_a_number_in_every_cell(everything, suite):
    tables = [table for draw in suite.tables for table in draw(everything.board)]
    assert tables
    for table in tables:
        # One sample has no spread.
        width = len(table.columns) - (table.columns[-1] == "Spread")
        for row in cells(table):
            assert len(row) == len(table.columns)
            assert not {DASH, "failed"} & set(row[:width]), (table.title, row)


@every_suite
def test_figures_have_marks_in_every_panel(everything, suite):
    for draw in suite.figures:
        (figure,) = draw(everything.board)
        assert all(panel.marks for panel in figure.panels), figure.title


def test_a_boundary_is_drawn_from_a_run_that_has_the_grid(run):
    options = {"task": "blobs", "method": "vml", "settings": {"steps": 1, "test_size": 2}}
    suite = SUITES["vml-vs-icl"]

    def boundary():
        board = Board(run(suite, seeds=3, **options).runs, suite.arms, seeds=3)
        (figure,) = suite.figures[2](board)
        return figure.panels[1]

    assert "no grid yet" in boundary().title
    run(suite, seeds=1, curves=True, **options)
    panel = boundary()
    assert "best run" in panel.title
    assert len(panel.marks[0].labels) == 225


def test_a_suite_with_no_runs_draws_nothing():
    for suite in SUITES.values():
        board = Board([], suite.arms)
        assert not [each for draw in (*suite.tables, *suite.figures) for each in draw(board)]


def test_every_run_replays_with_no_backend(everything, noise_images):
    checks = vmlbench.verify(everything.folder, data_dir=noise_images)
    assert len(checks) == len(everything.runs)
    assert {check.status for check in checks} == {"verified"}


@every_suite
def test_the_docs_give_each_suites_calls(suite, noise_images):
    total = sum(
        arm.seeds * calls.count
        for arm in suite.arms
        for calls in arm.resolve({}).calls(arm.task.load(0, noise_images), arm.tests)
    )
    page = (DOCS / "suites.md").read_text(encoding="utf-8")
    assert re.search(rf"`vmlbench run {suite.name}[ `].*\| {total:,} \|$", page, re.MULTILINE)


def test_a_run_too_small_for_a_metric_shows_a_dash_and_no_failure(run):
    summary = run("scale", "tools", seeds=1, settings={"steps": 1, "test_size": 1})
    shown = {cell for table in summary.tables for row in cells(table) for cell in row}
    assert DASH in shown
    assert "failed" not in shown


def test_the_docs_name_every_suite_and_template():
    suites, settings = (
        set(re.findall(r"[\w-]+", (DOCS / name).read_text(encoding="utf-8")))
        for name in ("suites.md", "settings.md")
    )
    methods = [arm.resolve({}) for suite in SUITES.values() for arm in suite.arms]
    assert set(SUITES) <= suites
    assert {key.split("/")[1] for method in methods for key in method.templates()} <= settings
