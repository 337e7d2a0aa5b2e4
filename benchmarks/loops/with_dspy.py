"""DSPy's async LM, with no adapter, so that the calls are the same and its overhead the least.

Its cache is off: it would merge the equal calls of different seeds.
"""

import asyncio
import os

import dspy
from dspy.lm15 import Config, Message, Request
from vml import RUNS, URL, train

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "true"  # Else it downloads a price list.
lm = dspy.LM("openai/player", model_type="chat", api_base=URL, api_key="none", cache=False)
dspy.configure(lm=lm, disable_history=True)


async def ask(messages, **settings):
    turns = tuple(getattr(Message, turn["role"])(turn["content"]) for turn in messages)
    return (await lm.acall(Request(lm.model, turns, config=Config(**settings)))).text


async def main():
    return await asyncio.gather(*(train(ask, run) for run in RUNS))


print(asyncio.run(main()))
