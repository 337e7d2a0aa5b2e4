"""What the site's first page says: who ran, how they stand, and which claims hold."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from vmlbench.analysis.verdicts import Verdict
from vmlbench.reporting.claims import Claim
from vmlbench.reporting.outline import Outline
from vmlbench.reporting.scorecard import ACROSS_MODELS, Card, Judgement
from vmlbench.reporting.table import Table
from vmlbench.store.records import models_label
from vmlbench.store.runs import StoredRun


@dataclass(frozen=True)
class Model:
    label: str
    runs: Sequence[StoredRun]
    claims: dict[str, int]  # How many have each verdict.

    @property
    def tasks(self) -> int:
        return len({run.manifest.task for run in self.runs})

    @property
    def calls(self) -> int:
        return sum(spent.calls for run in self.runs for spent in run.result.spending.values())


@dataclass(frozen=True)
class ClaimRow:
    claim: Claim
    cells: Sequence[Sequence[Judgement]]  # For each card: one for each setting that was run.


@dataclass(frozen=True)
class Front:
    outline: Outline

    @cached_property
    def models(self) -> list[Model]:
        """The one with the most runs first."""
        runs = defaultdict(list)
        for run in self.outline.runs:
            if run.complete and run.manifest.models:
                runs[models_label(self.outline.board.labels.of(run))].append(run)
        claims = {card.name: _tally([card]) for card in self.outline.cards}
        models = [Model(label, runs[label], claims.get(label, {})) for label in sorted(runs)]
        return sorted(models, key=lambda model: -len(model.runs))

    @cached_property
    def cards(self) -> list[Card]:
        """The grid's columns, in the order of the models. One with no verdict is left out."""
        places = {model.label: n for n, model in enumerate(self.models)}
        cards = (card for card in self.outline.cards if card.tested)
        return sorted(cards, key=lambda c: (c.name == ACROSS_MODELS, places.get(c.name, 0)))

    @cached_property
    def rows(self) -> list[ClaimRow]:
        """A row for each claim that was tested, those with a clear verdict first."""
        rows = [
            ClaimRow(claim, [[j for j in card.tested if j.claim is claim] for card in self.cards])
            for suite in self.outline.suites
            for claim in suite.claims
        ]
        return sorted(
            (row for row in rows if any(row.cells)),
            key=lambda row: all(j.verdict == "inconclusive" for cell in row.cells for j in cell),
        )

    @property
    def claims(self) -> dict[str, int]:
        return _tally(self.cards)

    @property
    def untested(self) -> int:
        return sum(len(suite.claims) for suite in self.outline.suites) - len(self.rows)

    @cached_property
    def headlines(self) -> list[Table]:
        """The tables that suites declare for this page, largest first. Else each suite's first."""
        outline = self.outline
        draws = (draw for suite in outline.suites for draw in suite.headlines)
        declared = [table for draw in draws for table in draw(outline.board) if table.runs]
        pages = (outline.page(suite) for suite in outline.suites if outline.has_runs(suite))
        declared.sort(key=lambda table: -len(table.runs))
        return declared or [table for page in pages for table in page.tables[:1]]


def _tally(cards: Sequence[Card]) -> dict[str, int]:
    """Count each claim once. One whose clear verdicts differ, by model or setting, is mixed."""
    verdicts = defaultdict(set)
    for card in cards:
        for judgement in card.tested:
            verdicts[id(judgement.claim)].add(judgement.verdict)
    clear = [each - {"inconclusive"} or each for each in verdicts.values()]
    tally = Counter(each.pop() if len(each) == 1 else "mixed" for each in clear)
    return {name: tally[name] for name in (*get_args(Verdict), "mixed") if tally[name]}
