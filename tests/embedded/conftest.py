import asyncio

import pytest

from vmlbench.backends.embedded import EmbeddedBackend
from vmlbench.backends.model import Model


@pytest.fixture(scope="module")
def open_backend():
    """Makes backends that are closed when the module's tests end."""
    backends = []

    def make(name, **options):
        backends.append(EmbeddedBackend(Model(backend="hf", name=str(name), options=options)))
        return backends[-1]

    yield make
    for backend in backends:
        asyncio.run(backend.close())
