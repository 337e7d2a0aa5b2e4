"""The layouts of the tuning suites' tables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.hpo.problem import TEST_ERROR
from vmlbench.reporting.cells import (
    mean_cell,
    number,
    percent,
    quantity_cell,
    ranked,
    score_cell,
    side_cell,
    silence,
    with_best,
)
from vmlbench.reporting.grid import BOLD_NOTE
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.reporting.text import counted
from vmlbench.suite import Arm
from vmlbench_suites.hpo.published import SEARCHES, SOURCE, Published

Row = list[Cell]


@dataclass(frozen=True)
class ArticleTable:
    """Each searcher's best error, and how many of the random searches it beats."""

    title: str
    random: tuple[Arm, Published]
    rivals: Sequence[tuple[Arm, Published]]

    @property
    def arms(self) -> list[Arm]:
        return [arm for arm, _ in (self.random, *self.rivals)]

    def __call__(self, board: Board) -> Iterator[Table]:
        columns = ["Searcher", "Best error ↓", "Beats random search"]
        notes = [
            "The article's protocol: errors are on the test split, which also steers the search. "
            "A tie is not a win.",
            *self._fewer_searches(board),
            *self._published_against_ours(board),
        ]
        if sections := _sections(board, self.arms, self._rows):
            yield Table(self.title, columns, sections, notes, source=SOURCE, name="article")

    def _rows(self, board: Board, entrant: Entrant) -> Iterator[Row]:
        random = board.scores(self.random[0], entrant)
        middle = _median(random, self.random[1].error)
        with_count = replace(
            middle,
            text=f"{middle.text} (of {len(random.runs)})" if random.runs else middle.text,
            published=f"{middle.published} (of {SEARCHES})",
        )
        yield [Cell("Random, median"), with_count, Cell("")]
        for arm, published in self.rivals:
            scores = board.scores(arm, entrant)
            label = with_budget(arm, scores)
            theirs = f"{published.beats} of {SEARCHES}"
            for run in scores.runs:
                alone = replace(scores, runs=(run,), seeds=1)
                seed = f", seed {run.manifest.seed}" if len(scores.runs) > 1 else ""
                beats = _beats(scores.value(run), _on_same_data(random, alone), theirs)
                yield [Cell(label + seed), _median(alone, published.error), beats]
            if not scores.runs:
                yield [Cell(label), _median(scores, published.error), _beats(None, scores, theirs)]

    def _fewer_searches(self, board: Board) -> Iterator[str]:
        for entrant in board.entrants([self.random[0]]):
            if 0 < (made := len(board.scores(self.random[0], entrant).runs)) < SEARCHES:
                where = f"In {entrant.label}, the" if entrant.label else "The"
                yield (
                    f"{where} median and the wins rest on only {made} of the article's {SEARCHES} "
                    f"random searches. The published numbers rest on all {SEARCHES}."
                )

    def _published_against_ours(self, board: Board) -> Iterator[str]:
        for entrant in board.entrants([self.random[0]]):
            random = board.scores(self.random[0], entrant)
            for _, published in self.rivals:
                if published.error and random.runs and not entrant.departures:
                    yield (
                        f"GPT-4 Turbo's published {published.error} beats "
                        f"{_beats(published.error, random).text} of the random searches made here."
                    )


@dataclass(frozen=True)
class FairTable:
    """Equal budgets and seeds. The first searcher is the yardstick."""

    title: str
    searchers: Mapping[str, Arm]

    @property
    def arms(self) -> list[Arm]:
        return list(self.searchers.values())

    def __call__(self, board: Board) -> Iterator[Table]:
        columns = ["Searcher", "Validation ↓", "Test ↓", "Won–tied–lost", "Failed", "Repeated"]
        notes = [
            "Mean error ± standard deviation over seeds. A search hears the errors on one half of "
            "the test split; its best configuration is tested on the other half.",
            "Won–tied–lost: against random search at the same seed, by test error. Failed and "
            "repeated: trials, over all seeds.",
            "With shuffled errors the LLM can't learn from feedback. If it does as well, its skill "
            "is prior knowledge.",
        ]
        if sections := _sections(board, self.arms, self._rows):
            yield Table(self.title, columns, with_best(sections), [*notes, BOLD_NOTE], name="fair")

    def _rows(self, board: Board, entrant: Entrant) -> Iterator[Row]:
        yardstick = board.scores(self.arms[0], entrant, TEST_ERROR)
        for label, arm in self.searchers.items():
            test = board.scores(arm, entrant, TEST_ERROR)
            record = quantity_cell(test, partial(_record, _on_same_data(yardstick, test)))
            yield [
                Cell(label),
                mean_cell(board.scores(arm, entrant), 4),
                mean_cell(test, 4),
                Cell("") if arm is self.arms[0] else record,
                quantity_cell(test, lambda some: f"{_total(some, 'failed_trials'):.0f}"),
                quantity_cell(test, lambda some: f"{_total(some, 'repeated_trials'):.0f}"),
            ]


@dataclass(frozen=True)
class PruningTable:
    title: str
    random: Arm
    pruned: Arm

    def __call__(self, board: Board) -> Iterator[Table]:
        columns = ["Searcher", "Median best error ↓", "Rounds", "CPU minutes"]
        notes = [
            "Both try the same configurations; pruning is no part of the article. Rounds and "
            "minutes are means for a search.",
            "CPU time is that of each fit when it was first made. It leaves out the seeds at which "
            "a GPU made any fit.",
        ]
        if sections := _sections(board, [self.random, self.pruned], self._rows):
            yield Table(self.title, columns, sections, notes, name="pruning")

    def _rows(self, board: Board, entrant: Entrant) -> Iterator[Row]:
        both = [board.scores(arm, entrant) for arm in (self.random, self.pruned)]
        errors = _paired(both, "best_error")
        if errors[0].runs:
            rounds, minutes = _costs(both, "rounds", 1), _costs(both, "cpu_seconds", 60)
            for n, label in enumerate(["Random", "Random, pruned"]):
                yield [Cell(label), _median(errors[n]), rounds[n], minutes[n]]


def _paired(both: Sequence[Scores], metric: str) -> list[Scores]:
    """Keep the seeds at which both have `metric`."""
    having = [
        {r.manifest.seed: r for r in each.runs if metric in r.result.metrics} for each in both
    ]
    seeds = sorted(having[0].keys() & having[1].keys())
    return [
        replace(each, runs=tuple(runs[seed] for seed in seeds))
        for each, runs in zip(both, having, strict=True)
    ]


def _costs(both: Sequence[Scores], metric: str, unit: int) -> Row:
    """The mean cost of each, and the second's share of the first's."""
    first, second = (replace(each, origin=None) for each in _paired(both, metric))  # No gap.
    whole, part, seeds = _total(first, metric), _total(second, metric), len(first.runs)
    if not whole:
        return [Cell(DASH)] * 2

    def mean(scores: Scores) -> str:
        return f"{round(_total(scores, metric) / len(scores.runs) / unit, 1):g}"

    return [
        quantity_cell(first, mean, counted(seeds, "seed")),
        quantity_cell(second, mean, percent(part / whole)),
    ]


@dataclass(frozen=True)
class FunctionsTable:
    title: str
    searchers: Mapping[str, Sequence[Arm]]  # An arm for each function.

    @property
    def arms(self) -> list[Arm]:
        return [arm for arms in self.searchers.values() for arm in arms]

    def __call__(self, board: Board) -> Iterator[Table]:
        notes = [
            "The lowest value found ↓: the median over seeds, with the best and the worst. "
            "The minimum is 0.398 for Branin and 0 for the others. Bold: the lowest of a row."
        ]
        if sections := _sections(board, self.arms, self._rows):
            columns, name = (
                ["Function", *self.searchers],
                f"trials-{self.arms[0].settings['trials']}",
            )
            yield Table(self.title, columns, with_best(sections, across=True), notes, name=name)

    def _rows(self, board: Board, entrant: Entrant) -> Iterator[Row]:
        for arms in zip(*self.searchers.values(), strict=True):
            cells = [_median_and_range(board.scores(arm, entrant)) for arm in arms]
            yield [Cell(arms[0].task.name), *cells]


def with_budget(arm: Arm, scores: Scores) -> str:
    """Name a searcher with the budget that its runs had, which `--set` may have changed."""
    settings = scores.runs[0].manifest.settings if scores.runs else arm.settings
    if arm.method.name == "flaml":
        return f"FLAML, {settings['search_seconds'] / 60:.3g} minutes"
    return f"LLM, {settings['trials']} trials"


def _sections(
    board: Board, arms: Sequence[Arm], rows: Callable[[Board, Entrant], Iterator[Row]]
) -> list[Section]:
    sections = (Section(list(rows(board, each)), each.label) for each in board.entrants(arms))
    return [section for section in sections if section.rows]


def _median(scores: Scores, published: float | None = None) -> Cell:
    text = number(scores.median, scores.metric, 4)
    failed = _total(scores, "failed_trials")
    details = [*([f"failed trials: {failed:.0f}"] if failed else []), *silence(scores)]
    return score_cell(scores, text, "\n".join(details), f"{published:.4f}" if published else "")


def _median_and_range(scores: Scores) -> Cell:
    highest = max(scores.values, default=None)
    best, middle, worst = (
        number(v, scores.metric, 2) for v in (scores.best, scores.median, highest)
    )
    details = [f"{best} to {worst}", *silence(scores)]
    return ranked(score_cell(scores, middle, "\n".join(details)), scores, scores.median)


def _total(scores: Scores, metric: str) -> float:
    return sum(run.result.metrics.get(metric) or 0 for run in scores.runs)


def _on_same_data(scores: Scores, other: Scores) -> Scores:
    """Keep the runs that were made on the same features as `other`'s."""
    data = [run.manifest.data for run in other.runs]
    return replace(scores, runs=tuple(run for run in scores.runs if run.manifest.data in data))


def _beats(error: float | None, random: Scores, published: str = "") -> Cell:
    wins = sum(random.rank(error) < other for other in map(random.rank, random.by_seed.values()))
    return replace(side_cell(random, f"{wins} of {len(random.runs)}"), published=published)


def _record(theirs: Scores, ours: Scores) -> str:
    pairs = [
        (ours.rank(value), ours.rank(theirs.by_seed[seed]))
        for seed, value in ours.by_seed.items()
        if seed in theirs.by_seed
    ]
    won, lost = sum(a < b for a, b in pairs), sum(a > b for a, b in pairs)
    return f"{won}–{len(pairs) - won - lost}–{lost}" if pairs else DASH
