"""OPRO (Yang et al., arXiv 2309.03409), written as a user's optimizer would be."""

import re
from collections.abc import Awaitable, Callable

from vmlbench.methods.custom import optimizer
from vmlbench.methods.parts.function import ScoredBatch

SHOWN = 20  # The best instructions so far, as in the paper.
HISTORY = """Here are some instructions with their scores, from the worst to the best.

{tried}

"""
TASK = """{given}An instruction is put in front of an input, and a model then writes an output. \
It scores if that is the output shown here.

{examples}

Write a new instruction that differs from any above and scores as well as possible. \
Put it in square brackets."""


async def opro(description: str, batch: ScoredBatch, ask: Callable[[str], Awaitable[str]]) -> str:
    """Show the scores of earlier instructions and a few examples, and ask for a better one."""
    best = reversed(batch.tried[:SHOWN])
    tried = "\n\n".join(f"Instruction: {text}\nScore: {score:.3g}" for text, score in best)
    examples = "\n\n".join(f"Input: {row.input}\nOutput: {row.target}" for row in batch)
    task = TASK.format(given=batch.given and f"{batch.given}\n\n", examples=examples)
    reply = await ask((tried and HISTORY.format(tried=tried)) + task)
    found = re.search(r"\[(.+)\]", reply, re.DOTALL)
    return found[1] if found else reply


OPRO = optimizer(predictions=False)(opro)
