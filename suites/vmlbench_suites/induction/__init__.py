"""Instruction Induction (Honovich, Shaham, Bowman and Levy, arXiv 2205.10782), as an arena."""

from functools import partial
from pathlib import Path

from vmlbench.prompts import PromptFolder
from vmlbench.reporting.layout import Layout
from vmlbench.suite import Suite
from vmlbench_suites.induction.arms import entries_on
from vmlbench_suites.induction.curves import curves
from vmlbench_suites.induction.goals import goals
from vmlbench_suites.induction.tables import by_task, means
from vmlbench_suites.induction.tasks import DEVELOPMENT, REPORTED

GROUPS = (
    ("Instruction Induction, reported tasks", "induction", entries_on(REPORTED)),
    ("Instruction Induction, development tasks", "induction-development", entries_on(DEVELOPMENT)),
)
MEANS = [Layout(name, entries, partial(means, title)) for title, name, entries in GROUPS]
EACH = [Layout(f"{name}-tasks", each, partial(by_task, title)) for title, name, each in GROUPS]

SUITE = Suite(
    "induction",
    "Prompt optimizers at equal budget, on Instruction Induction's 24 tasks.",
    [entry.arm for _, _, entries in GROUPS for entry in entries],
    [MEANS[0], goals, EACH[0], MEANS[1], EACH[1]],
    needs="the gepa extra, a download",
    figures=[partial(curves, title, f"{name}-curves", each) for title, name, each in GROUPS],
    headlines=MEANS[:1],
    is_open=True,
)
COMPONENTS = (PromptFolder(Path(__file__).with_name("prompts")), SUITE)
