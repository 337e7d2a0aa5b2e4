"""A bare AsyncOpenAI script, which keeps nothing.

`aiohttp` after the URL takes the transport that the SDK's README advises for many calls at once.
`authors` takes the VML paper's schedule: one run after another, with a test at every step.
"""

import asyncio
import sys

from openai import AsyncOpenAI, DefaultAioHttpClient
from vml import RUNS, URL, train


async def main(options):
    transport = DefaultAioHttpClient() if "aiohttp" in options else None
    async with AsyncOpenAI(base_url=URL, api_key="none", http_client=transport) as client:

        async def ask(messages, **settings):
            reply = await client.chat.completions.create(
                model="player", messages=messages, **settings
            )
            return reply.choices[0].message.content

        if "authors" in options:
            return [await train(ask, run, test_each_step=True) for run in RUNS]
        return await asyncio.gather(*(train(ask, run) for run in RUNS))


print(asyncio.run(main(sys.argv[3:])))
