"""OPRO (Yang et al., arXiv 2309.03409), written as a user's optimizer would be."""

import re
from collections.abc import Awaitable, Callable

from vmlbench.methods.custom import optimizer
from vmlbench.methods.parts.function import ScoredBatch

SHOWN = 20  # The best instructions so far, as in the paper.
HISTORY = """Here are some instructions with their scores, from the worst to the best.

{tried}

Yours must differ from all of them.

"""
TASK = """{given}We need one instruction for a whole task. A model reads the instruction and \
one input, and must write the right output. These are examples of the task:

{examples}

Write a new instruction that scores as well as possible. It must be short, and say what to do \
with any input of this task. Reply with the instruction alone, in square brackets."""
BRACKETED = r"\[((?:[^][]|\[[^][]*\])+)\]"  # It may hold brackets of its own.


async def opro(description: str, batch: ScoredBatch, ask: Callable[[str], Awaitable[str]]) -> str:
    """Show the scores of earlier instructions and a few examples, and ask for a better one."""
    best = reversed(batch.tried[:SHOWN])
    tried = "\n\n".join(f"Instruction: {text}\nScore: {score:.3g}" for text, score in best)
    examples = "\n\n".join(f"Input: {row.input}\nOutput: {row.target}" for row in batch)
    task = TASK.format(given=batch.given and f"{batch.given}\n\n", examples=examples)
    reply = await ask((tried and HISTORY.format(tried=tried)) + task)
    found = re.search(BRACKETED, reply)
    return found[1] if found else reply


OPRO = optimizer(predictions=False)(opro)
