import sysconfig
from pathlib import Path

import pytest

from tests.backends.support import ask, backend_for
from tests.real_servers.support import HOST, MODEL, ServerContract, free_port, serving, text_model
from vmlbench.errors import ModelUnavailableError


class TestTransformersServe(ServerContract):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, tmp_path_factory):
        pytest.importorskip("uvicorn")
        port, program = free_port(), Path(sysconfig.get_path("scripts"), "transformers")
        command = [program, "serve", MODEL, "--dtype", "float32", "--host", HOST, "--port", port]
        with serving(command, port, tmp_path_factory.mktemp("serve")) as url:
            yield text_model("openai", MODEL, url)

    def test_an_unknown_model_stops_at_once(self, backend):
        with pytest.raises(ModelUnavailableError, match="unknown or retired"):
            ask(backend_for("openai", "nope", backend.url))
