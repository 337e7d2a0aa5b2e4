"""Small files in upstream's format, and a model that can learn their tasks."""

import json
import re
import zlib

from tests.player import text_of
from vmlbench_suites.induction.tasks import TASKS

GOLD = "Write the word backwards."
LISTS = {"rhymes": "other_rhymes", "word_in_context": "possible_outputs"}


def word(number):
    return "w" + "".join("abcdefghij"[int(digit)] for digit in f"{number:03}") + "z"


def row(task, number):
    """Every task is to reverse a word. As upstream, a rhyme may also be the word itself."""
    text = word(number)
    if task == "cause_and_effect":
        return {"cause": f"{text} fell.", "effect": f"{text} broke."}
    if task == "common_concept":
        concept = text[::-1]
        return {"items": [text, "x"], "concept": concept, "all_common_concepts": ["y", concept]}
    plain = {"input": text, "output": text[::-1], "x": number}
    if key := "possible_translations" if task.startswith("translation") else LISTS.get(task):
        return plain | {key: [text if task == "rhymes" else "other", text[::-1]]}
    return plain


def write_files(folder, induce=30, execute=4):
    for task in TASKS:
        contents = {"annotations": {"annotations": [GOLD]}}
        for part, numbers in (("execute", range(execute)), ("induce", range(100, 100 + induce))):
            examples = {str(n): row(task, number) for n, number in enumerate(numbers, 1)}
            contents[f"raw/{part}"] = {
                "metadata": {"num_examples": len(examples)},
                "examples": examples,
            }
        for part, content in contents.items():
            (folder / "data" / part).mkdir(parents=True, exist_ok=True)
            (folder / "data" / part / f"{task}.json").write_text(json.dumps(content))
    return folder


def reverse(body):
    """Reverses a word once it is told or shown to, and then rambles as small models do."""
    prompt = text_of(body["messages"][0])
    if given := re.search(r'(?:Input: |输入：)"?(\w+)[^\n]*\Z', prompt):
        knows = "backwards" in prompt or prompt.count("Input:") > 2 or "->" in prompt
        return f"Output: **{given[1][::-1] if knows else 'Hello'}**\n\nInput: more\nOutput: erom"
    text = f"Write it backwards, way {zlib.crc32(json.dumps(body).encode()) % 100}."
    if "Descriptions:" in prompt:
        return f"Reasoning: I looked.\nNew Model Descriptions: {text}"
    return f"```\n{text}\n```" if "```" in prompt else text
