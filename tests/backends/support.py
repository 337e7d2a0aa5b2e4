import asyncio

from vmlbench.backends import COMPONENTS
from vmlbench.backends.gateway import Gateway
from vmlbench.backends.model import Model
from vmlbench.chat import Request, user

KINDS = {kind.name: kind for kind in COMPONENTS}
HELLO = Request((user("Hello"),), max_tokens=50)


def backend_for(backend, name, url=None, **settings):
    return KINDS[backend].create(Model(backend=backend, name=name, url=url, **settings))


def ask_all(backend, requests, **options):
    """Send the requests together through one gateway. Return each reply or error."""

    async def main():
        gateway = Gateway(backend, **options)
        try:
            return await asyncio.gather(*map(gateway.complete, requests), return_exceptions=True)
        finally:
            await gateway.close()

    return asyncio.run(main())


def ask(backend, request=HELLO, **options):
    (result,) = ask_all(backend, [request], **options)
    if isinstance(result, BaseException):
        raise result
    return result


def error_body(message, **fields):
    return {"error": {"message": message, **fields}}
