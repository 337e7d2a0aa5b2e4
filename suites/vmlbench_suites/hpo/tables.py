"""The layouts of the tuning suites' tables."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from vmlbench.reporting.board import Board, Entrant
from vmlbench.reporting.cells import percent
from vmlbench.reporting.scores import Scores
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.suite import Arm
from vmlbench.task import Metric
from vmlbench_suites.hpo.published import SEARCHES, SOURCE, Published

TEST_ERROR = Metric("test_error", "Test error", is_loss=True)
Row = list[Cell]


@dataclass(frozen=True)
class ArticleTable:
    """Each searcher's best error, and how many of the random searches it beats."""

    title: str
    random: tuple[Arm, Published]
    rivals: Mapping[str, tuple[Arm, Published]]

    @property
    def arms(self) -> list[Arm]:
        return [arm for arm, _ in (self.random, *self.rivals.values())]

    def __call__(self, board: Board) -> Iterator[Table]:
        columns = ["Searcher", "Best error ↓", "Beats random", "Published error", "Published beats"]
        notes = [
            "The article's protocol: errors are on the test split, which also steers the search. "
            "A tie is not a win.",
            f"Published: from {SOURCE}, whose LLM is GPT-4 Turbo.",
        ]
        if sections := _sections(board, self.arms, self._rows):
            yield Table(self.title, columns, sections, notes)

    def _rows(self, board: Board, entrant: Entrant) -> Iterator[Row]:
        random = board.scores(self.random[0], entrant)
        name = Cell(f"Random, median of {len(random.runs)}" if random.runs else "Random")
        yield [name, _median(random), Cell(""), *_published(self.random[1])]
        for label, (arm, published) in self.rivals.items():
            scores = board.scores(arm, entrant)
            if not scores.runs:
                yield [Cell(label), Cell(DASH), Cell(DASH), *_published(published)]
            for run in scores.runs:
                alone = replace(scores, runs=(run,))
                seed = f", seed {run.manifest.seed}" if len(scores.runs) > 1 else ""
                beats = _beats(scores.value(run), random) if _alike(alone, random) else Cell(DASH)
                yield [Cell(label + seed), _median(alone), beats, *_published(published)]
            if published.error and random.runs:
                beats = _beats(published.error, random)
                yield [
                    Cell("GPT-4 Turbo's published error"),
                    Cell(""),
                    beats,
                    *_published(published),
                ]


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
            yield Table(self.title, columns, sections, notes)

    def _rows(self, board: Board, entrant: Entrant) -> Iterator[Row]:
        yardstick = replace(board.scores(self.arms[0], entrant), metric=TEST_ERROR)
        for label, arm in self.searchers.items():
            validation = board.scores(arm, entrant)
            test = replace(validation, metric=TEST_ERROR)
            if not test.runs:
                yield [Cell(label), *[Cell(DASH)] * 5]
                continue
            yield [
                Cell(label, _remarks(test, arm)),
                _mean(validation),
                _mean(test),
                Cell("") if arm is self.arms[0] else _record(test, yardstick),
                _cell(f"{_total(test, 'failed_trials'):.0f}", test),
                _cell(f"{_total(test, 'repeated_trials'):.0f}", test),
            ]


@dataclass(frozen=True)
class PruningTable:
    title: str
    random: Arm
    pruned: Arm

    def __call__(self, board: Board) -> Iterator[Table]:
        columns = ["Searcher", "Searches", "Median best error ↓", "CPU minutes a search", "Share"]
        notes = [
            "Both try the same configurations; pruning is no part of the article. CPU time is "
            "that of each fit when it was first made."
        ]
        if sections := _sections(board, [self.random, self.pruned], self._rows):
            yield Table(self.title, columns, sections, notes)

    def _rows(self, board: Board, entrant: Entrant) -> Iterator[Row]:
        random, pruned = (board.scores(arm, entrant) for arm in (self.random, self.pruned))
        if not (seeds := random.by_seed.keys() & pruned.by_seed.keys()):
            return
        random, pruned = (
            replace(scores, runs=tuple(run for run in scores.runs if run.manifest.seed in seeds))
            for scores in (random, pruned)
        )
        whole = _total(random, "cpu_seconds")
        for label, scores in (("Random", random), ("Random, pruned", pruned)):
            seconds = _total(scores, "cpu_seconds")
            yield [
                Cell(label),
                Cell(str(len(seeds))),
                _median(scores),
                _cell(f"{seconds / 60 / len(seeds):.1f}", scores),
                _cell(percent(seconds / whole) if whole else DASH, scores),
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
            "The lowest value found ↓: the median over seeds, and beneath it the best and the "
            "worst. The minimum is 0.398 for Branin and 0 for the others."
        ]
        if sections := _sections(board, self.arms, self._rows):
            yield Table(self.title, ["Function", *self.searchers], sections, notes)

    def _rows(self, board: Board, entrant: Entrant) -> Iterator[Row]:
        for arms in zip(*self.searchers.values(), strict=True):
            cells = [self._spread(board.scores(arm, entrant), arm) for arm in arms]
            if any(cell.runs for cell in cells):
                yield [Cell(arms[0].task.name), *cells]

    def _spread(self, scores: Scores, arm: Arm) -> Cell:
        if not (values := _ranks(scores)):
            return Cell(DASH)
        best, middle, worst = (_number(pick(values), 2) for pick in (min, median, max))
        return _cell(middle, scores, f"{best} to {worst}\n{_remarks(scores, arm)}".strip())


def _sections(
    board: Board, arms: Sequence[Arm], rows: Callable[[Board, Entrant], Iterator[Row]]
) -> list[Section]:
    sections = (Section(list(rows(board, each)), each.label) for each in board.entrants(arms))
    return [section for section in sections if section.rows]


def _ranks(scores: Scores) -> list[float]:
    """Every search's error, with infinity for one that found nothing."""
    return [scores.rank(value) for value in scores.by_seed.values()]


def _number(value: float, decimals: int = 4) -> str:
    return f"{value:.{decimals}f}" if math.isfinite(value) else "failed"


def _cell(text: str, scores: Scores, detail: str = "") -> Cell:
    return Cell(text, detail, runs=tuple(run.id for run in scores.runs))


def _median(scores: Scores) -> Cell:
    if not scores.runs:
        return Cell(DASH)
    failed = _total(scores, "failed_trials")
    remarks = [f"failed trials: {failed:.0f}" if failed else "", _remarks(scores)]
    return _cell(_number(median(_ranks(scores))), scores, "\n".join(filter(None, remarks)))


def _mean(scores: Scores) -> Cell:
    if scores.mean is None:
        return _cell(f"{scores.failed} of {len(scores.runs)} failed", scores)
    spread = "" if scores.spread is None else f"± {_number(scores.spread)}"
    return _cell(_number(scores.mean), scores, spread)


def _remarks(scores: Scores, arm: Arm | None = None) -> str:
    """Say how many seeds there are, unless they are `arm`'s, and how much went unanswered."""
    seeds, unanswered = len(scores.runs), scores.share("unanswered")
    return "\n".join(
        [
            *([f"{seeds} seed{'s' * (seeds > 1)}"] if arm and seeds != arm.seeds else []),
            *([f"{percent(unanswered)} unanswered"] if unanswered else []),
        ]
    )


def _total(scores: Scores, metric: str) -> float:
    return sum(run.result.metrics.get(metric) or 0 for run in scores.runs)


def _alike(ours: Scores, theirs: Scores) -> bool:
    """Tell whether both have runs, made on the same features."""
    return bool(ours.runs and theirs.runs) and (
        ours.runs[0].manifest.data == theirs.runs[0].manifest.data
    )


def _beats(error: float | None, random: Scores) -> Cell:
    wins = sum(random.rank(error) < other for other in _ranks(random))
    return _cell(f"{wins} of {len(random.runs)}", random)


def _record(ours: Scores, theirs: Scores) -> Cell:
    if not _alike(ours, theirs):
        return Cell(DASH)
    pairs = [
        (ours.rank(value), ours.rank(theirs.by_seed[seed]))
        for seed, value in ours.by_seed.items()
        if seed in theirs.by_seed
    ]
    won, lost = sum(a < b for a, b in pairs), sum(a > b for a, b in pairs)
    return _cell(f"{won}–{len(pairs) - won - lost}–{lost}", ours)


def _published(published: Published) -> Row:
    return [
        Cell(_number(published.error) if published.error else ""),
        Cell(f"{published.beats} of {SEARCHES}" if published.beats else ""),
    ]
