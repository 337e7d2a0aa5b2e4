import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vmlbench.chat import Reply
from vmlbench.learning.answers import Text
from vmlbench.parsing import UnreadableError, whole_text
from vmlbench.parsing.echoes import up_to_end


def read(text, finish="stop"):
    return Text().read_reply(whole_text(up_to_end(Reply(text, finish), Text.end)))


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("Output: p l a c e", "p l a c e"),
        ("Output: The artist was mentioned by him.", "The artist was mentioned by him."),
        ("Output: 4 - almost perfectly", "4 - almost perfectly"),
        ("Output: -5", "-5"),
        ("Output: *", "*"),
        ("Output: 3\n4", "3"),
        ("Output: Wait, or rather, I mean no (sorry)", "Wait, or rather, I mean no (sorry)"),
        ("Output: The answer is not here.", "The answer is not here."),
        ("Output: C:\\new\\{x}", "C:\\new\\{x}"),
        ("Output: Output: lugar", "lugar"),
        ("**Output:** lugar", "lugar"),
        ("**Output**: **lugar**.", "lugar"),
        ("**Output: lugar**", "lugar"),
        ('Output: "lugar"', "lugar"),
        ('Output: "a" and "b"', '"a" and "b"'),
        ("Output: `lugar`", "lugar"),
        ("Output: $\\boxed{\\text{lugar}}$", "lugar"),
        ("Output:\n\nlugar\n\nIt means place.", "lugar"),
        ("Output:\n```\nlugar\n```", "lugar"),
        ("Output: ```text\nlugar\n```", "lugar"),
        ("Output:\n- bear\n- bird\nThese are animals.", "bear, bird"),
        ("Output: The animals are:\n1. **bear**\n2. bird", "bear, bird"),
        ("### Output\nlugar", "lugar"),
        ("Explanations: place is lugar.\nOutput: lugar\n\nHope this helps!", "lugar"),
        ("Explanations: I translate it. Output: lugar", "lugar"),
        ("Output: lugar Explanation: it means place.", "lugar"),
        ("Input: place\nOutput: lugar", "lugar"),
        ("Output: lugar\n\nInput: game\nOutput: juego", "lugar"),
        ("Output: Lugar.\nOutput: lugar", "lugar"),
        ("Output: sitio\nFinal answer: lugar", "lugar"),
        ("Output: sitio\nWait, that's wrong.\nOutput: lugar", "lugar"),
        ("<think>Output: sitio</think>Output: lugar", "lugar"),
        ("<answer>lugar</answer>", "lugar"),
        ('```json\n{"explanations": "Spanish.", "output": "lugar"}\n```', "lugar"),
        ("Explanations: I translate it. So the answer is lugar.", "lugar."),
        ("解释：翻译。\n输出：地方", "地方"),
        ("lugar", "lugar"),
        ("Thank you for your help.", "Thank you for your help."),
        ("lugar\n\nExplanation: it means place.", "lugar"),
        ("Here is the translation:\n\nlugar\n\nLet me know if you need more.", "lugar"),
    ],
)
def test_a_reply_gives_what_a_person_would_read(reply, value):
    assert read(reply) == value


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Output:",
        "Output:\nExplanations: none",
        "Explanations: I translate it.",
        "Here is the translation:",
        "Let me think.\nIt may be lugar.",
        "Output: sitio\nOutput: lugar",
        "Output: sitio\nActually, it is lugar.",
        "Output: sitio\nOr lugar.",
        "Output: sitio\nThis is wrong, it is lugar.",
        "Output: lugar\nOutput: lugares",
    ],
)
def test_a_reply_with_no_clear_output_is_unreadable(reply):
    with pytest.raises(UnreadableError):
        read(reply)


def test_a_cut_reply_counts_only_if_its_output_was_whole():
    for rest in ("The word place has", "This is the word for", "Output: lugar\nOutput: lu"):
        assert read(f"Output: lugar\n\n{rest}", "length") == "lugar"
    for reply in (
        "Output: The artist was",
        "Output: sitio\nWait, I",
        "Output: They are:\nbear, bi",
    ):
        with pytest.raises(UnreadableError, match="cut off"):
            read(reply, "length")


PIECES = ["Output:", "Input:", "Answer", "\n", "```", "**", '"', "- ", "a", " ", ":", "\u2028"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_reply_gives_text_or_is_unreadable(reply):
    try:
        value = read(reply)
    except UnreadableError:
        return
    assert value.strip()


@pytest.mark.parametrize("piece", ["Output: a\n", "*", " ", "\n", "`", "Output: ", '"a', "**a"])
def test_a_long_reply_is_read_quickly(piece):
    start = time.process_time()
    with pytest.raises(UnreadableError):
        read(f"Output: {piece * 20_000}x\nOutput: y")
    assert time.process_time() - start < 2
