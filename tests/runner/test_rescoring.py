"""After a change to a parser, nothing is re-scored or paid for unless it is asked for."""

import pytest

import vmlbench
from tests.player import play
from tests.reporting.made_up import contents
from vmlbench import Context, Dataset, Number
from vmlbench.parsing import UnreadableError
from vmlbench.store.runs import load_runs

SETTINGS = {"steps": 3, "test_size": 5}
CALLS = 3 * 11 + 5


@pytest.fixture
def priced(run, server):
    """Make a dry run and then the run. Return the calls counted, the calls made and the summary."""

    def start(**options):
        options |= {"task": "linear", "method": "vml", "seeds": 1, "settings": SETTINGS}
        (row,) = run("llms", dry_run=True, **options).estimates
        before = len(server.requests)
        summary = run("llms", **options)
        return row.calls, len(server.requests) - before, summary

    return start


@pytest.fixture
def new_parser(monkeypatch):
    def install(change=lambda value: value + 1):
        read = Number.read
        monkeypatch.setattr(Number, "read", lambda self, text: change(read(self, text)))

    return install


def mse(summary):
    return summary.runs[0].result.metrics["test_mse"]


def test_a_complete_run_stays_as_it_is(priced, new_parser, results):
    priced()
    before = contents(results)
    new_parser()
    assert priced()[:2] == (0, 0)
    assert contents(results) == before


def test_curves_pay_for_the_new_tests_alone_and_keep_the_score(priced, new_parser, results):
    *_, old = priced()
    new_parser()
    counted, made, new = priced(curves=True)
    assert (counted, made, mse(new)) == (3 * 5, 3 * 5, mse(old))
    assert [check.status for check in vmlbench.verify(results)] == ["verified"]


def test_a_half_done_run_goes_on_from_its_stored_values(priced, new_parser):
    priced(max_calls=25)
    new_parser()
    assert priced()[:2] == (CALLS - 25, CALLS - 25)


def test_a_corrective_turn_that_is_still_to_come_is_counted(priced, server):
    server.respond = lambda body: "Hm."
    priced(max_calls=4)
    server.respond = play
    assert priced()[:2] == (CALLS, CALLS)


def test_rescoring_is_priced_and_keeps_the_old_run(priced, new_parser, results, capsys, tmp_path):
    *_, old = priced()
    new_parser()
    counted, made, new = priced(rescore=True)
    assert 0 < made <= counted == CALLS - 10  # The first batch's replies stand.
    assert f"Re-scoring 1 run: up to {counted} calls" in capsys.readouterr().err
    assert mse(new) == mse(priced(results=tmp_path / "afresh")[2]) != mse(old)
    assert [each.result for each in load_runs(results / "superseded")] == [old.runs[0].result]
    assert [(each.status, each.reread_places) for each in vmlbench.verify(results)] == [
        ("verified", [])
    ]
    before = contents(results)
    assert priced(rescore=True)[:2] == (0, 0)
    assert contents(results) == before


def test_a_reply_that_is_no_longer_readable_is_priced_as_a_call(priced, new_parser, server):
    def stricter(value):
        if value == 999:
            raise UnreadableError("it is unclear")
        return value

    server.respond = lambda body: "Output: 999" if server.answered == CALLS - 1 else play(body)
    priced(concurrency=1)
    new_parser(stricter)
    assert priced(rescore=True)[:2] == (1, 1)


def test_a_rescoring_that_the_cap_stops_is_not_finished_unasked(priced, new_parser):
    priced()
    new_parser()
    assert priced(rescore=True, max_calls=CALLS + 1)[1] == 1
    counted, made, held = priced()
    assert (counted, made, "--rescore" in held.reason) == (0, 0, True)
    counted, made, done = priced(rescore=True)
    assert (0 < made <= counted, done.complete) == (True, True)


def test_no_reply_from_before_a_rescoring_is_taken_by_its_place(priced, new_parser, monkeypatch):
    """Replies that were quoted otherwise let requests differ, but not once the course has."""
    priced()
    new_parser()
    ask = Context.ask

    def doubtful(context, role, place, *rest):
        context.reworded_places.append(place)
        return ask(context, role, place, *rest)

    monkeypatch.setattr(Context, "ask", doubtful)
    assert priced(rescore=True, max_calls=CALLS + 1)[1] == 1
    assert "--rescore" in priced()[2].reason


def test_curves_never_bring_another_way_of_scoring_with_them(priced, monkeypatch):
    *_, old = priced()
    metrics = Dataset.test_metrics
    monkeypatch.setattr(Dataset, "test_metrics", lambda *given: metrics(*given) | {"test_mse": 7.0})
    counted, made, held = priced(curves=True)
    assert (counted, made, mse(held), "--rescore" in held.reason) == (0, 0, mse(old), True)
    counted, made, new = priced(curves=True, rescore=True)
    assert (counted, made, mse(new)) == (3 * 5, 3 * 5, 7.0)


def test_a_reply_on_which_the_parser_crashed_is_read_by_the_mended_one(priced, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Number, "read", lambda self, text: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            priced()
    counted, made, mended = priced()
    assert (counted, made) == (CALLS - 10, CALLS - 10)
    assert mse(mended) == mse(priced(results=tmp_path / "afresh")[2])
