import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import ROOT
from vmlbench.chat import Reply
from vmlbench.learning.answers import Integer, Label, Number, Probabilities
from vmlbench.parsing import UnreadableError, whole_text
from vmlbench.parsing.descriptions import KEEP, read_description, read_reasoning
from vmlbench.parsing.outputs import read_output

LOANS = ("approved", "approved, with conditions", "declined")
CASES = (ROOT / "tests/cases/replies.jsonl").read_text(encoding="utf-8").splitlines()
finite = st.floats(allow_nan=False, allow_infinity=False)


def read(text, answer=None):
    return read_output(whole_text(Reply(text)), (answer or Number()).read)


@pytest.mark.parametrize("case", [*map(json.loads, CASES)], ids=lambda case: case["kind"])
def test_reads_the_made_up_cases(case):
    answers = {"number": Number(), "vector": Probabilities()}
    answer = answers.get(case["answer"]) or Label(tuple(case.get("labels", ())))
    if case["expect"] is None:
        with pytest.raises(UnreadableError):
            read(case["reply"], answer)
    elif case["answer"] == "description":
        description = read_description(whole_text(Reply(case["reply"])))
        assert description == (KEEP if case["expect"] == "unchanged" else case["expect"])
    else:
        assert read(case["reply"], answer) == case["expect"]


def test_reads_every_recorded_reply(recorded):
    answers = dict.fromkeys(["linear", "polynomial", "sine-prior"], Number())
    answers["blobs"] = Probabilities()
    rows = recorded("vml-replies")
    assert len(rows) == 116
    for row in rows:
        if row["role"] == "learner":
            assert read(row["reply"], answers.get(row["task"], Label())) == row["value"]
        else:
            assert read_description(row["reply"]).split() == row["theta"].split()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Output: 1e-3", 0.001),
        ("Output: 1,234.5", 1234.5),
        ("Output: −2.5", -2.5),
        ("Output: 3*1.2+4 = 7.6", 7.6),
        ("Output: y = 3(1.2) + 4 ≈ 7.6.", 7.6),
        ("**Output:** [7.6]", 7.6),
        ("**Output**: **7.6**", 7.6),
        ("**Output: 7.6**", 7.6),
        ("### Output\n\n```\n[7.6]\n```", 7.6),
        ("Output:\n$$\n\\boxed{7.6}\n$$", 7.6),
        ("Output: \\(1.2 \\times 10^{3}\\)", 1200),
        ("Output: 3/4", 0.75),
        ("Output:\nx = 1.2\ny = 7.6", 7.6),
        ("Output: $-\\dfrac{7.5}{2.5}$", -3),
        ("Output: 1.2 × 10⁻³", 0.0012),
        ("Output: $\\hat{y} \\approx \\mathbf{7.60}$", 7.6),
        ("Output: 21.5°C", 21.5),
        ("Output: 9.8 m/s²", 9.8),
        ("Output: USD 1,200", 1200),
        ("Output: 35 miles per gallon", 35),
        ("输出：72.4千克", 72.4),
        ("解释：\n1. 假设 w = 2。\n2. 预测值 = 0.4（一个假设）。\n3. 输出：0.50", 0.5),
        ("Explanations:\n1. Prediction: 0.4\n2. Add the offset.\n3) **Output:** 0.50", 0.5),
        ("Explanations:\n1. The answer is 0.4, before the offset.\n2. Output: 0.50", 0.5),
        ("Explanations:\n1. Output: 0.4\n2. Add the offset.\nOutput: 0.50", 0.5),
        ("{'Output': 6.2}", 6.2),
        ('Output: {"value": 6.2}', 6.2),
        ("Output: 0.8 (assuming a factor of -2)", 0.8),
        ("Output: 7.60\nHowever, the description is vague, so this is a guess.", 7.6),
        ("Output: 3 * 1.2 + 4 = 7.6\nThis is rounded to 2 decimals.", 7.6),
        ("Explanations: Triple it, then add 4.\n\n7.6", 7.6),
        ("输出：【７．６】。", 7.6),
        ("解释：代入即可。\n输出：－２．５", -2.5),
        ("<think>Output: 3</think>Output: 4", 4),
        ("Maybe Output: 3</think>\nOutput: 4", 4),
        ("Explanations: 2 + 2, so 5 is wrong. Output: 4", 4),
        ("Explanations: the output: 9 is too high.\r\nOutput: 29.00\r\nI hope that helps!", 29),
        ("Output: 3x + 4\nOutput: 7.6", 7.6),
        ("Output: 1.575 + 0.02 = 1.595\n\nTo two places, that is 1.60.\n\nOutput: 1.60", 1.6),
        ("Output: 0.825 + 0.5 = 1.325\nOutput: 1.33", 1.33),
        ("Output: 1.996\nOutput: 2.00", 2),
        ("Output: -1234.567\nOutput: -1,234.57 (rounded, as 0.5 rounds up)", -1234.57),
        ("Output: -2 (assuming a slope or an offset of -2)", -2),
        ("Output: 7.60 (rounded to 2 decimals)", 7.6),
        ("Output: 7.6, since x = 1.2", 7.6),
        ("Output: 7.6, because no slope or offset is given", 7.6),
        ("Output: The predicted output is approximately 7.6.", 7.6),
        ("So we get \\boxed{25}.", 25),
        ("[7.6]", 7.6),
        ("The output is 1.46.", 1.46),
        ("Output: The output value is 1.46.", 1.46),
        ("The output is -2.0.\n\nExplanation: The input is 3, so it falls.", -2),
        ("Explanations: 3 * 1.2 is 3.6.\n\nSo, the output is 7.6.", 7.6),
        ("**输出：** 约7.60", 7.6),
        ("The output of the regression model is 7.67.", 7.67),
        ("The output of the model is:\n\n-1.7\n\nExplanation: The output is a number.", -1.7),
        ("The prediction made by the model is 0.16. The target value is 0.2.", 0.16),
        ("The model has reached the output of 0.63, which is a real number.", 0.63),
        ("The model predicts the output as 0.", 0),
        ("I'm currently predicting a value of 1.25.", 1.25),
        ('"Output: 7.78."', 7.78),
        ('"Output:" 11.06', 11.06),
        ("I will provide a prediction of 0.6 with 2 decimals.", 0.6),
        ("Explanations: The input is 5.4, which is in range. The output is 5.40.", 5.4),
        ("The output is 0.5.\nExplanation: It fits. The output is a real number.", 0.5),
    ],
)
def test_reads_the_number_a_person_would(text, value):
    assert read(text) == value


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Explanations: 3 * 1.2 + 4 = 7.6",
        "Output:",
        "Output: 3*1.2+4",
        "Output: 7,6",
        "Output: 0,123",
        "Output: 3²",
        "Output: 7 or 8",
        "Output: 7 (or 8)",
        "Output: 7 (assuming it rises, but if it falls then -7)",
        "Output: 2 (sin(x))",
        "Output: 7.6 when x = 1.2",
        "Output: [7.6, 8.1]",
        "Output: 5-7",
        "Output:\n1. Multiply by 3.\n2. Add 4.",
        "Output: 7.6. Correction: 8.6",
        "Output: nan",
        "Output: 185k",
        "Output: $1.2 million",
        "Output: 18.5万",
        "Output: 45%",
        "Output: 3x",
        "Output: 2\\pi",
        "Output: 2\\frac{1}{2}",
        "Output: \\sqrt{2}",
        "Output: 5 ft 3 in",
        "Output: 5 is the slope",
        "Output: 200, and the garden makes it 235",
        "Output:\n3 * 3 = 9\nAdding 1 gives 10",
        "Output: 3 * 2 + 4 = 10\n3 * 3 + 4 = 13",
        "Output: 9\nI forgot the constant.",
        "The slope is \\boxed{3}, so at x = 2 we get 10.",
        "Output: 1e999",
        "Output: 7.6\nInput: 2\nOutput: 10",
        "Output: 1.324\nOutput: 1.33",
        "Output: 7.6\nOutput: 8",
        "Output: 1.64\nOutput: 1.60",
        "Output: 7.6\nOutput: 8.00",
        "Output: 0.54\nOutput: 1/2",
        "Output: 7 (possibly -7)",
        "Output: -7 (possibly 7)",
        "Output: -7 (assuming it falls, but if it rises then 7)",
        "Output: 0.03\nOutput: 1.2e-5",
        "<think>Output: 3",
        "The output is 1.\nExplanation: no.\nThe output is 2.",
        "Explanations: first,\nthe output is 3.\nThen I add 4.",
        "The output is 1.46, and the input is 1.46 or so.",
        "Explanations: It falls. The output is 1. The output is 2.",
        "Explanations: It falls. The output is 1 for inputs above 3.",
        "The output of the model is 3 or 4.",
        "I will provide 2 fields.",
        "Output: one number with 2 decimals",
    ],
)
def test_never_guesses_a_number(text):
    with pytest.raises(UnreadableError):
        read(text)


@pytest.mark.parametrize(
    ("text", "answer", "value"),
    [
        ("Output: Class 1", Label(), 1),
        ("Output: 1.0", Label(), 1),
        ('Output: "0" (male)', Label(), 0),
        ("Output: 1 (1 for positive class)", Label(), 1),
        ("Output: 0 (1 represents a bird)", Label(), 0),
        ("Output: 1 (assuming a neutral or positive sentiment)", Label(), 1),
        ("Output: 0 (assuming a noun or a name, which is labeled as 0)", Label(), 0),
        ("Output: 0 (assuming no class fits, or if none is given, we default to 0)", Label(), 0),
        ("Output: 1 (assuming it is positive, but this is not reliable)", Label(), 1),
        ("Output: spam (because it names a prize or a fee)", Label(("ham", "spam")), "spam"),
        ("Output: The class label is 0.", Label(), 0),
        ("Output: **SPAM**.", Label(("ham", "spam")), "spam"),
        ("Output: Yes, often", Label(("Yes", "Yes, often")), "Yes, often"),
        ("Output: Approved with conditions.", Label(LOANS), "approved, with conditions"),
        ("Output: **approved** (the income suffices)", Label(LOANS), "approved"),
        ("Output: Decision: declined, not approved", Label(LOANS), "declined"),
        ("Output: >50K (high income)", Label(("<=50K", ">50K")), ">50K"),
        ("Output: $$", Label(("$", "$$")), "$$"),
        ("Output: C++, by its syntax", Label(("C", "C++", "C#")), "C++"),
        ("Output: \\begin{pmatrix} 0.3 \\\\ 0.7 \\end{pmatrix}", Probabilities(), [0.3, 0.7]),
        ("Output: [0.3 0.7]", Probabilities(), [0.3, 0.7]),
        ("Output: [\n  0.3,\n  0.7\n]", Probabilities(), [0.3, 0.7]),
        ("Output: 25%, 75%", Probabilities(), [0.25, 0.75]),
        ("Output: **1,260 bags**", Integer(), 1260),
        ("Output: 5040 / 4 = 1260 bags are filled.", Integer(), 1260),
        ("Output: 12.5", Integer(), 12.5),
    ],
)
def test_reads_classes(text, answer, value):
    assert read(text, answer) == value


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Output: 2", Label()),
        ("Output: 0.7", Label()),
        ("Output: 0, 1", Label()),
        ("Output: 0 or 1", Label()),
        ("Output: 0 (1 for a bird, or so)", Label()),
        ("Output: 1, if it is round", Label()),
        ("Output: 0 (assuming a man, or 1 for a woman)", Label()),
        ("Output: 0 (assuming a man, but that is wrong)", Label()),
        ("Output: 0 (or the other class)", Label()),
        ("Output: spam (assuming a prize, but ham if not)", Label(("ham", "spam"))),
        ("Output: not spam", Label(("ham", "spam"))),
        ("Output: approved, on some conditions", Label(LOANS)),
        ("Output: approved/declined", Label(LOANS)),
        ("Output: A-", Label(("A", "B"))),
        ("Output: [0.7]", Probabilities()),
        ("Output: 2 thousand bags", Integer()),
        ("Output: 12 or more", Integer()),
        ("Output: 12 bags and 3 apples", Integer()),
        ("Output: [-2.1, 9.9]", Probabilities()),
    ],
)
def test_never_guesses_a_class(text, answer):
    with pytest.raises(UnreadableError):
        read(text, answer)


@pytest.mark.parametrize(("finish", "kind"), [("length", "truncated"), ("refusal", "refused")])
def test_an_unfinished_reply_is_a_failure_of_its_own_kind(finish, kind):
    with pytest.raises(UnreadableError) as failure:
        whole_text(Reply("Output: 12", finish))
    assert failure.value.kind == kind


@pytest.mark.parametrize(
    "text",
    [
        "Reasoning: why\nNew Pattern Descriptions: y = 2*x",
        "**Reasoning:** why\n\n**New Model Description:**\n```text\ny = 2*x\n```",
        "```\nReasoning: why\nNew Model Descriptions:\ny = 2*x\n```",
        "## Reasoning\nwhy\n## New Model Descriptions\ny = 2*x",
        "New Model Descriptions: y = 2*x\n\nReasoning: why",
        '"Reasoning: why\nNew Model Descriptions: y = 2*x"',
        '"Reasoning: why\nNew Model Descriptions:" y = 2*x',
        "Reasoning: why\nThe new model descriptions are:\n\ny = 2*x",
        "Reasoning: why\nNew Patterns Descriptions: y = 2*x",
        "推理：why\n新的模型描述：y = 2*x",
    ],
)
def test_reads_an_optimizers_fields(text):
    assert (read_reasoning(text), read_description(text)) == ("why", "y = 2*x")


def test_a_description_may_have_a_line_on_reasoning():
    text = "Reasoning: why\nNew Model Descriptions: Add.\nReasoning: show each step."
    assert read_description(text) == "Add.\nReasoning: show each step."


@pytest.mark.parametrize(
    "text",
    [
        "y = 2x",
        "New Model Descriptions: y = 2x\nOr else:\nNew Model Descriptions: y = 3x",
        "New Model Descriptions: Same as before, but with a slope of 3.",
        "New Model Descriptions: ...",
        "Reasoning: fine\nNew Model Descriptions:\n",
        'Reply with "New Model Descriptions:" and then the description alone.',
    ],
)
def test_a_missing_description_is_unreadable(text):
    with pytest.raises(UnreadableError):
        read_description(text)


@pytest.mark.parametrize(
    "words",
    [
        "(unchanged)",
        "*Same as the current description.*",
        "None",
        "No changes are needed, as the description fits the batch.",
        "I will keep the current description. It predicts every target.",
        "The description remains the same: y = 2x",
        "No update required.\n\nLet me know when the next batch is ready!",
        "保持不变。",
        "无需修改",
    ],
)
def test_a_wish_for_no_change_is_no_description(words):
    assert read_description(f"New Model Descriptions: {words}", "Regress.\ny = 2x") == KEEP


@pytest.mark.parametrize(
    "words",
    [
        "Keep the input as it is, and add 4.",
        "Same sign: class 1. Otherwise class 0.",
        "No change: blue. Any change: red.",
        "The output is the same as the input.",
        "None of the digits is 0 in class 1.",
        "y = 2x\n\nThis new description should be used only where x > 0.",
        "Class 1 is a bird.\n\nThis description should be read with bats as mammals.",
        "Closings such as these:\nLet me know if you need more.\nThey mean ham.",
    ],
)
def test_a_description_may_have_such_words(words):
    assert read_description(f"New Model Descriptions: {words}", "y = 2x") == words


@pytest.mark.parametrize(
    "hope",
    [
        "This new pattern description should improve the predictions on the current batch.",
        "This revised description should lead to more accurate predictions on the next batch.",
        "The updated description will help the model to generalize better.",
    ],
)
def test_a_closing_hope_for_the_description_is_no_part_of_it(hope):
    assert read_description(f"New Pattern Descriptions: y = 2x\n\n{hope}") == "y = 2x"


@given(finite, finite, st.sampled_from(["{}", "[{}]", "**{}**", "${}$", "`{}`", "y = {}", "{}."]))
def test_any_float_survives_its_decoration(value, decoy, form):
    assert read(f"Explanations: it is not {decoy}.\nOutput: {form.format(value)}") == value
