"""An Inspect task with a sample for each run, set for throughput as its docs advise."""

from tempfile import TemporaryDirectory

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, GenerateConfig, get_model
from inspect_ai.solver import solver
from vml import RUNS, URL, train

TURNS = {"user": ChatMessageUser, "assistant": ChatMessageAssistant}


async def ask(messages, **settings):
    turns = [TURNS[turn["role"]](content=turn["content"]) for turn in messages]
    return (await get_model().generate(turns, config=GenerateConfig(**settings))).completion


@solver
def vml():
    async def solve(state, generate):
        state.output.completion = str(await train(ask, RUNS[int(state.input_text)]))
        return state

    return solve


with TemporaryDirectory() as logs:
    (log,) = inspect_ai.eval(
        inspect_ai.Task([Sample(str(run["seed"])) for run in RUNS], solver=vml()),
        model=get_model("openai-api/local/player", base_url=URL, api_key="none"),
        max_connections=10 * len(RUNS),
        max_samples=len(RUNS),
        log_dir=logs,
        log_realtime=False,
        display="none",
    )
    assert log.status == "success", log.error
