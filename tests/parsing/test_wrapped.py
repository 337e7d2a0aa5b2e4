"""Known answers, wrapped in the forms that models write. None may be misread."""

import json
from contextlib import suppress

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from vmlbench.chat import Reply
from vmlbench.learning.answers import Label, Number, Probabilities
from vmlbench.parsing import UnreadableError, whole_text
from vmlbench.parsing.descriptions import read_description
from vmlbench.parsing.outputs import read_output

THINKING = [
    ("<think>", "</think>"),
    ("", "\n</think>\n\n"),
    ("<thinking>\n", "\n</thinking>"),
    ("<thought>", "</thought>\n"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
]
FORMS = [
    "Explanations: It is not {draft}.\nOutput: {value}",
    "**Explanations:** By the rule.\n\n**Output:** {value}\n\nI hope this helps!",
    "### Output\n\n{value}",
    "解释：按照描述。\n输出：{value}",
    "Output: {draft}\n\nThat used the wrong rule.\nCorrected Output: {value}",
    "Output: {draft}\nI made a mistake there.\nOutput: {value}",
    "Output: {draft}\n\n**Final answer:** {value}",
    "Explanations: By the rule.\nOutput: <answer>{value}</answer>",
    "<answer>\nExplanations: By the rule.\nOutput: {value}\n</answer>",
    "Output: <|begin_of_box|>{value}<|end_of_box|>",
    "A first guess is \\boxed{{{draft}}}, but the final answer is\n\\[\\boxed{{{value}}}\\]",
    "Output: $\\boxed{{\\text{{{value}}}}}$",
    "Explanations: By the rule.\nSo the answer is {value}.",
    '{{"explanations": "Not {draft}.", "output": "{value}"}}',
    'Here it is:\n```json\n{{\n  "Output": "{value}",\n  "confidence": 0.9\n}}\n```',
]
UNDECIDED = [
    "Output: {draft} or {value}",
    "Output: {draft}\nOutput: {value}",
    "Output: {draft}\n\nThe answer is {value}.",
    "Output: {draft}\nWait, it should be {value}.",
    "Output: {draft} (or maybe {value})",
    "Output: {draft}, then {value}",
    "Output: {draft}\nor {value}",
    "<answer>{draft}</answer> <answer>{value}</answer>",
    "It is \\boxed{{{draft}}} here and \\boxed{{{value}}} there.",
    '{{"output": "{draft}", "output": "{value}"}}',
    "Final answer: {draft}\nOutput: {value}",
]
LABELS = (
    "spam",
    "not spam",
    "mild",
    "mild (recurring)",
    "fine",
    "fine, with conditions",
    "A",
    "A+",
)

numbers = st.integers(-(10**7), 10**7).map(lambda cents: cents / 100)
chances = st.integers(0, 100).map(lambda n: [n / 100, (100 - n) / 100])
answers = st.one_of(
    st.tuples(st.just(Number()), numbers, numbers),
    st.tuples(st.just(Probabilities()), chances, chances),
    st.tuples(st.just(Label()), st.just(0), st.just(1)),
    st.tuples(st.just(Label(LABELS)), st.sampled_from(LABELS), st.sampled_from(LABELS)),
).filter(lambda drawn: drawn[1] != drawn[2])
thoughts = st.none() | st.sampled_from(THINKING)


def after_thinking(markers, draft, text):
    return text if markers is None else f"{markers[0]}Perhaps\n{draft}\nNo.{markers[1]}{text}"


def read(text, answer):
    return read_output(whole_text(Reply(text)), answer.read)


@pytest.mark.parametrize("form", FORMS)
@given(answers, thoughts)
def test_an_answer_survives_its_form_and_its_drafts(form, drawn, markers):
    answer, value, draft = drawn
    text = form.format(value=value, draft=draft)
    assert read(after_thinking(markers, f"Output: {draft}", text), answer) == value


@pytest.mark.parametrize("form", UNDECIDED)
@given(answers)
def test_two_values_with_no_final_one_are_asked_again(form, drawn):
    answer, value, draft = drawn
    with pytest.raises(UnreadableError):
        read(form.format(value=value, draft=draft), answer)


@given(answers, st.sampled_from([opening for opening, _ in THINKING if opening]))
def test_an_unfinished_thought_gives_no_answer(drawn, opening):
    answer, value, _ = drawn
    with pytest.raises(UnreadableError):
        read(f"{opening}Perhaps\nOutput: {value}\nAnd now", answer)


@given(
    st.integers(1, 999),
    st.integers(1, 999),
    st.integers(1, 999),
    st.sampled_from(
        [
            "y = {a} * {b} + {c}\ny = {ab} + {c}\ny = {total}",
            "{a} * {b} = {ab}\n{ab} + {c} = {total}",
            "{a} × {b} = {ab}\nThen {ab} + {c} = {total}",
            "{ab}\n+ {c}\n= {total}",
            "{ab} (base) + {c} (extra) = {total}",
            "$$\n\\begin{{align}}\ny &= {ab} + {c} \\\\\n&= {total}\n\\end{{align}}\n$$",
            "${total:,}.00",
            "{total} kg",
            "\\(\\frac{{{double}}}{{2}}\\,\\text{{m}}^2\\)",
        ]
    ),
)
def test_working_ends_in_its_result(a, b, c, form):
    total = a * b + c
    working = form.format(a=a, b=b, c=c, ab=a * b, total=total, double=2 * total)
    assert read(f"Explanations: See below.\nOutput:\n{working}", Number()) == total


LINES = [
    "**Red** above size 4.",
    "__init__ means blue.",
    "- New description: choose red.",
    "    Reasoning: the comparison",
    "y = 2*x**2 + 1",
    'Text with "Let me know" is ham.',
    'Reply as {"label": 1}.',
    "If you see a link, choose spam.",
    "No change in size means blue.",
]


@pytest.mark.parametrize(
    "form",
    [
        "Reasoning: Size decides.\nNew Model Descriptions:{text}",
        "**Reasoning:** Size decides.\n\n**New Pattern Descriptions:**\n{text}",
        "Reasoning: Size decides.\nNew Model Descriptions: {text}\n\nLet me know if that helps!",
        "Reasoning: Size decides.\nNew Model Descriptions:\n```\n{text}\n```\nI hope this helps.",
        "New Model Descriptions: Blue.\n\nThat is wrong.\nNew Model Descriptions: {text}",
        "New Model Descriptions: Blue.\n\nRevised Model Description: {text}",
        '{{"reasoning": "Size decides.", "new_model_descriptions": {quoted}}}',
    ],
)
@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=4), thoughts)
def test_a_description_comes_through_whole(form, lines, markers):
    text = "\n".join(lines)
    assume(text == text.strip())
    reply = form.format(text=text, quoted=json.dumps(text))
    reply = after_thinking(markers, "New Model Descriptions: Always red.", reply)
    assert read_description(whole_text(Reply(reply))) == text


PIECES = ["Output:", "New Model Descriptions:", "\n", " ", "1", "-", ".", ",", "=", "(", ")", "**"]
PIECES += ["\\frac{", "\\boxed{", "}", '{"output":', '"', "[", "]", "spam", "kg", "```", "²", "٣"]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_any_text_is_read_or_refused(text):
    with suppress(UnreadableError):
        assert read(text, Label(LABELS)) in LABELS
    with suppress(UnreadableError):
        assert isinstance(read(f"Output: {text}", Number()), float)
    with suppress(UnreadableError):
        assert isinstance(read_description(f"New Model Descriptions: {text}"), str)
