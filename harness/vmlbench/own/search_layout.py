"""The tables and the figure of a user's own search."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from vmlbench.analysis.board import Board
from vmlbench.analysis.paired import Paired
from vmlbench.analysis.scores import Scores
from vmlbench.hpo.methods import RandomSearch
from vmlbench.hpo.problem import BEST_ERROR, TEST_ERROR, error_name
from vmlbench.hpo.searchers import Trial
from vmlbench.hpo.space import as_json
from vmlbench.hpo.tuning import best_of, read_trials
from vmlbench.own.search import OwnSearch
from vmlbench.reporting.cells import mean_cell, number, quantity_cell, with_best
from vmlbench.reporting.curves import best_so_far
from vmlbench.reporting.figure import Figure, Panel
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.store.records import settings_label
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm, Suite

Line = tuple[Arm, str, Scores]  # With what sets it apart from the others of its method.


@dataclass(frozen=True, eq=False)
class SearchSuite(Suite):
    search: OwnSearch = field(kw_only=True)


def search_suite(search: OwnSearch, arms: Sequence[Arm]) -> SearchSuite:
    tables = [partial(_tables, search, arms)]
    return SearchSuite(
        search.name,
        f"{_title(search)}.",
        arms,
        tables,
        figures=[partial(_progress, search, arms)],
        headlines=tables,
        model_optional=True,
        search=search,
    )


def best_trial(runs: Iterable[StoredRun]) -> tuple[StoredRun, Trial] | None:
    """Choose by the cross-validated error alone, so that the held-out error stays a fair test."""
    bests = ((run, best_of(read_trials(run.details()))) for run in runs if run.complete)
    found = [(run, trial) for run, trial in bests if trial]
    return min(found, key=lambda pair: (pair[1].rank, pair[0].id), default=None)


def _title(search: OwnSearch) -> str:
    return f"{search.estimator.name} for {search.split.schema.target} in {search.split.source}"


def _lines(arms: Sequence[Arm], board: Board) -> list[Line]:
    return [
        (arm, " ".join(filter(None, [entrant.label, _settings(arm)])), scores)
        for arm in arms
        for entrant in board.entrants([arm])
        if (scores := board.scores(arm, entrant)).runs
    ]


def _settings(arm: Arm) -> str:
    own = {key: value for key, value in arm.variant({}).items() if key != "trials"}
    return f"[{settings_label(own)}]" if own else ""


def _tables(search: OwnSearch, arms: Sequence[Arm], board: Board) -> Iterator[Table]:
    if lines := _lines(arms, board):
        yield _comparison(search, lines)
    if best := best_trial(run for _, _, scores in lines for run in scores.runs):
        yield _configuration(search, *best)


def _comparison(search: OwnSearch, lines: Sequence[Line]) -> Table:
    random = {
        arm.settings["trials"]: scores
        for arm, _, scores in lines
        if arm.method.name == RandomSearch.name
    }
    rows = [
        [
            Cell(arm.method.name, variant),
            Cell(str(arm.settings["trials"])),
            mean_cell(scores, 4),
            _less(scores, random.get(arm.settings["trials"], scores)),
            mean_cell(scores.measured(TEST_ERROR, _test_error), 4),
            quantity_cell(scores, _failed),
        ]
        for arm, variant, scores in lines
    ]
    columns = ["Tuner", "Trials", "Cross-validated ↓", "Less random", "Held out ↓", "Failed trials"]
    notes = [
        f"The {error_name(search.metric)} of each search's best configuration: mean ± standard "
        f"deviation over seeds. No search hears of the {len(search.split.test):,} held-out rows.",
        "Less random: the cross-validated error less random search's. 95% interval over seeds.",
    ]
    title = f"Tuners of {_title(search)}"
    return Table(title, columns, with_best([Section(rows)]), notes, name=search.name)


def _test_error(run: StoredRun) -> float | None:
    return run.result.metrics.get(TEST_ERROR.name)


def _failed(scores: Scores) -> str:
    return f"{sum(run.result.metrics['failed_trials'] or 0 for run in scores.runs):.0f}"


def _less(scores: Scores, random: Scores) -> Cell:
    paired = Paired.of(random, scores)
    if scores is random or not paired.gains:
        return Cell(DASH)
    interval = paired.obstacle or "{:+.3g} to {:+.3g}".format(*paired.interval)
    return Cell(f"{paired.gain:+.3g}", interval)


def _configuration(search: OwnSearch, run: StoredRun, trial: Trial) -> Table:
    config = trial.config or {}
    rows = [
        *(
            [Cell(name), Cell(as_json(config[name]) if config else "its default")]
            for name, _ in search.space
        ),
        *(
            [Cell(name), Cell(as_json(value), "fixed")]
            for name, value in search.estimator.fixed.items()
            if name not in config
        ),
    ]
    errors = [number(error, BEST_ERROR, 4) for error in (trial.error, trial.test_error)]
    scaling = (
        "and all inputs are then standardised" if search.standardize else "and nothing is scaled"
    )
    notes = [
        f"The lowest cross-validated {error_name(search.metric)} of all trials, {errors[0]}, in "
        f"the run {run.id}. Held out: {errors[1]}.",
        f"A missing number is the training rows' median, a text is a set of flags, {scaling}.",
    ]
    title, name = f"The best configuration of {search.estimator.name}", f"{search.name}-best"
    return Table(title, ["Parameter", "Value"], [Section(rows)], notes, name=name)


def _progress(search: OwnSearch, arms: Sequence[Arm], board: Board) -> Iterator[Figure]:
    series = {
        f"{arm.method.name} {variant}".strip(): scores
        for arm, variant, scores in sorted(
            _lines(arms, board), key=lambda line: line[0].settings["trials"]
        )
        if arm.settings["trials"] > 1
    }
    if series:
        panel = Panel(best_so_far(series), "", "Trial", "Best cross-validated error so far")
        yield Figure(
            _title(search), [panel], 1, ["Each line is a mean over seeds."], name=search.name
        )
