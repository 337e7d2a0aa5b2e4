from concurrent.futures import ThreadPoolExecutor

import pytest

from vmlbench.backends.model import Model
from vmlbench.backends.option_tokens import OptionTokens
from vmlbench.backends.prices import look_up
from vmlbench.store.ledger import Ledger, Member, Posting
from vmlbench.store.records import Charge

CALL = Charge(1, 0.25, 10, 2)


def post(ledger, count, **fields):
    for _ in range(count):
        with ledger.turn():
            ledger.add(Posting("run", "learner", CALL, **fields))


def total(folder):
    ledger = Ledger(folder)
    ledger.watch(["run"])
    with ledger.turn():
        return ledger.total


def test_writers_lose_nothing_while_the_file_is_kept_short(tmp_path, monkeypatch):
    monkeypatch.setattr("vmlbench.store.ledger.SPARE_LINES", 20)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(post, [Ledger(tmp_path) for _ in range(4)], [50] * 4))
    assert total(tmp_path) == Charge(200, 50, 2000, 400)
    assert len((tmp_path / "ledger.jsonl").read_bytes().splitlines()) < 40


@pytest.mark.parametrize("damage", [b'["charge","run","lea', b"\0\0\0\n", b"\xff\xfe\n"])
def test_a_damaged_end_takes_no_other_line_with_it(tmp_path, damage):
    post(Ledger(tmp_path), 2)
    with (tmp_path / "ledger.jsonl").open("ab") as file:
        file.write(damage)
    post(Ledger(tmp_path), 1)
    assert total(tmp_path).calls == 3


def test_an_open_attempt_is_waited_for_only_while_its_payer_lives(tmp_path):
    theirs, ours = Ledger(tmp_path), Ledger(tmp_path)
    ours.watch(["run"])
    with theirs.paying():
        post(theirs, 1, payer=theirs.payer, opened=1)
        with ours.turn():
            assert ours.others_may_settle()
    assert (ours.others_may_settle(), ours.total) == (False, CALL)


def test_accounts_with_a_run_in_common_are_one(tmp_path):
    ledger = Ledger(tmp_path)
    with ledger.turn():
        for account, run in ["ax", "ay", "by", "bz", "cw"]:
            ledger.add(Member(account, run))
    assert (ledger.runs_under("a"), ledger.runs_under("c")) == (set("xyz"), {"w"})


@pytest.mark.parametrize(
    ("options", "output"),
    [
        ({"top_p": 1}, 100),
        ({"max_completion_tokens": 500}, 500),
        ({"options": {"num_predict": "500"}, "n": 2}, 1000),
        ({"thinking": {"budget_tokens": 50}}, 100),  # Anthropic counts it within the cap.
        ({"google": {"thinking_config": {"thinking_budget": 50}}}, 150),
        ({"n_predict": -1}, 4096),
    ],
)
def test_options_widen_what_a_call_may_be_billed(options, output):
    model = Model(backend="openai", name="any", options=options, context_tokens=4096)
    assert OptionTokens.of(model).widen(0, 100)[1] == output


def test_a_very_long_prompt_has_its_surcharge():
    price = look_up("claude-haiku-5-5", provider="anthropic", url=None).price
    assert price.at(300_000).output > price.at(1000).output == price.output
