import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vmlbench.hpo.proposal import read_proposal
from vmlbench.hpo.space import Choice, Integer, Real, contains
from vmlbench.parsing import UnreadableError

SPACE = {"C": Real(0.001, 1000, log=True), "kernel": Choice(("poly", "rbf"))}
GOOD = '{"C": 10, "kernel": "rbf"}'
OTHER = '{"C": 1, "kernel": "poly"}'


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"```json\n{GOOD}\n```",
        f"Let me try {GOOD}, since the set {{poly, rbf}} is small :-}}",
        f"Analysis: {OTHER} did badly.\n\n**Output:** {GOOD}",
        f"Analysis: {OTHER} did badly. Output: {GOOD}",
        f"Analysis: {{'C': 1 was poor.\nNext config:\n{GOOD}",
        f"{GOOD}\nSo again: {GOOD}",
        f'{{"config": {GOOD}}}',
        "{'kernel': 'RBF', 'C': 1e1,}",
        '{\r\n  "C": "10.0",\r\n  "kernel": "rbf"\r\n}',
        "｛“C”： 10， “kernel”： “rbf”｝",
    ],
)
def test_reads_what_a_person_would(reply):
    assert json.dumps(read_proposal(reply, SPACE)) == '{"C": 10.0, "kernel": "rbf"}'


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("C = 10 with rbf", "no JSON object"),
        (f"Analysis: {GOOD} was good.\nOutput: something else", "no JSON object"),
        (f"{OTHER} or {GOOD}", "several configurations"),
        (f"Output: {OTHER}\nOutput: {GOOD}", "several configurations"),
        (f'{OTHER} was bad, so {{"C": 5, "ker', "not closed"),
        ('{"C": 1,000, "kernel": "rbf"}', "not valid JSON"),
        ('{"C": 10**2, "kernel": "rbf"}', "not valid JSON"),
        ('{"C": 10², "kernel": "rbf"}', "not valid JSON"),
        ('{"C": NaN, "kernel": "rbf"}', "not valid JSON"),
        ('{"C": ' + "[" * 5000 + "]" * 5000 + "}", "not valid JSON"),
        ('{"C", "kernel"}', "a value for each name"),
        ('{"C": ..., "kernel": ...}', '"C" must be'),
        ('{"C": 1, "C": 2, "kernel": "rbf"}', "two values"),
        ('{"C": 1001, "kernel": "rbf"}', r"from 0.001 to 1000 \(log scale\), not 1001"),
        ('{"C": −1, "kernel": "rbf"}', "not -1"),
        ('{"C": "nan", "kernel": "rbf"}', '"C" must be'),
        ('{"C": 1' + "0" * 400 + ', "kernel": "rbf"}', '"C" must be'),
        ('{"C": true, "kernel": "rbf"}', "not true"),
        ('{"C": 1, "kernel": "linear"}', 'one of "poly", "rbf", not "linear"'),
        ('{"C": 1, "gamma": 2}', '"gamma" is not a parameter; "kernel" is missing'),
    ],
    ids=lambda value: value[:30],
)
def test_says_why_not(reply, why):
    with pytest.raises(UnreadableError, match=why):
        read_proposal(reply, SPACE)


@pytest.mark.parametrize(
    ("parameter", "written", "value"),
    [
        (Integer(1, 9), "4.0", 4),
        (Integer(1, 9), "4.5", UnreadableError),
        (Integer(1, 9, step=2), "4", UnreadableError),
        (Real(0, 1, step=0.1), "0.3", 0.3),
        (Real(0, 1), "-0.0", 0.0),
        (Choice((1, True)), "true", True),
        (Choice((None, 8)), "null", None),
        (Choice((None, 8)), '"8"', 8),
        (Choice(("ab", "AB")), '"Ab"', UnreadableError),
        (Choice(("a：b", "c")), '"a：b"', "a：b"),
    ],
)
def test_values_keep_their_type(parameter, written, value):
    try:
        read = read_proposal(f'{{"p": {written}}}', {"p": parameter})["p"]
    except UnreadableError:
        read = UnreadableError
    assert repr(read) == repr(value)


@given(st.floats(0.001, 1000), st.sampled_from(["poly", "rbf"]), st.text())
def test_a_labelled_answer_survives_any_analysis(c, kernel, analysis):
    config = {"C": c, "kernel": kernel}
    assert read_proposal(f"{analysis}\nOutput: {json.dumps(config)}", SPACE) == config


@given(st.lists(st.sampled_from([*"{}[]:,'\\\0- ", '"C":', '"kernel":"rbf"', "1", "1j", GOOD])))
def test_any_text_gives_a_valid_configuration_or_a_reason(pieces):
    with suppress(UnreadableError):
        assert contains(SPACE, read_proposal("".join(pieces), SPACE))


def test_reads_every_recorded_reply_of_gpt4(recorded):
    space = {"x1": Real(-100, 100), "x2": Real(-100, 100)}
    rows = recorded("hpo-replies")
    assert len(rows) == 300
    for row in rows:
        assert list(read_proposal(row["reply"], space).values()) == row["x"]
