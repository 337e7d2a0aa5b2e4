"""SmolLM2 behind real servers on loopback. Each is tested where its program is on the PATH."""

import os
import shutil
import socket
import subprocess
import sysconfig
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.backends.gguf_file import write_gguf
from tests.backends.support import ask, backend_for
from vmlbench.backends.base import CapabilityError
from vmlbench.backends.failures import ContextError
from vmlbench.chat import Message, Request, user
from vmlbench.errors import ModelUnavailableError
from vmlbench.testing import BackendContract
from vmlbench.testing.backends import ADD, BLACK_SQUARE

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def program(name):
    found = shutil.which(name) or shutil.which(name, path=sysconfig.get_path("scripts"))
    return found or pytest.skip(f"{name} is not installed.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, port, log, environment=None):
    url = f"http://127.0.0.1:{port}/v1"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [str(word) for word in command], stdout=output, stderr=output, env=environment
        )
    try:
        for _ in range(3000):
            assert process.poll() is None, log.read_text(encoding="utf-8")
            with suppress(OSError), urlopen(f"{url}/models"):
                break
            time.sleep(0.1)
        yield url
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="module")
def gguf_file(tmp_path_factory):
    pytest.importorskip("gguf")
    from huggingface_hub import snapshot_download

    path = tmp_path_factory.mktemp("gguf") / "smol.gguf"
    folder = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
    write_gguf(Path(folder), path)
    return path


class RealServerContract(BackendContract):
    def test_it_knows_a_capital(self, ask):
        assert "Paris" in ask(Request((user("What is the capital of France?"),), 12)).text

    @pytest.mark.parametrize(
        "request_",
        [
            Request((user("What is this?", BLACK_SQUARE),), 2),
            Request((user("Add 1 and 2."),), 2, tools=(ADD,)),
        ],
        ids=["images", "tools"],
    )
    def test_what_this_model_cannot_read_is_refused_not_ignored(self, gateway, loop, request_):
        with pytest.raises(CapabilityError):
            loop.run(gateway.complete(request_))


class SmallContextContract(RealServerContract):
    @pytest.mark.parametrize(
        "turns",
        [
            (user("word " * 600),),
            (user("word " * 400), Message("assistant", ("Yes.",)), user("word " * 200)),
        ],
        ids=["one turn", "three turns"],
    )
    def test_a_prompt_past_the_context_is_an_error(self, gateway, loop, turns):
        with pytest.raises(ContextError):
            loop.run(gateway.complete(Request(turns, 2)))

    def test_a_prompt_near_the_context_is_answered(self, ask):
        assert ask(Request((user("word " * 400),), 2)).usage.input > 400


class TestTransformersServe(RealServerContract):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, tmp_path_factory):
        pytest.importorskip("uvicorn")
        port = free_port()
        command = [program("transformers"), "serve", MODEL, "--dtype", "float32"]
        command += ["--host", "127.0.0.1", "--port", port]
        with serving(command, port, tmp_path_factory.mktemp("serve") / "log") as url:
            yield backend_for("openai", MODEL, url)

    def test_an_unknown_model_stops_at_once(self, backend):
        with pytest.raises(ModelUnavailableError, match="unknown or retired"):
            ask(backend_for("openai", "nope", backend.url))


class TestLlamaCpp(SmallContextContract):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, request):
        server, port = program("llama-server"), free_port()
        weights = request.getfixturevalue("gguf_file")
        command = [server, "-m", weights, "-c", 1024, "-np", 2, "-t", 1, "--port", port]
        with serving(command, port, weights.with_suffix(".log")) as url:
            yield backend_for("openai", "smol", url)

    def test_it_continues_a_prefill(self, ask):
        question = user("What is the capital of France?")
        reply = ask(Request((question,), 1, prefill="The capital of France is"))
        assert reply.text == "The capital of France is Paris"


class TestOllama(SmallContextContract):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, request, tmp_path_factory):
        ollama, port = program("ollama"), free_port()
        home = tmp_path_factory.mktemp("ollama")
        recipe = f"FROM {request.getfixturevalue('gguf_file')}\nPARAMETER num_thread 1\n"
        (home / "Modelfile").write_text(recipe, encoding="utf-8")
        environment = os.environ | {
            "HOME": str(home),
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_CONTEXT_LENGTH": "512",
            "OLLAMA_NO_CLOUD": "1",
        }
        with serving([ollama, "serve"], port, home / "log", environment) as url:
            subprocess.run([ollama, "create", "smol"], cwd=home, env=environment, check=True)
            yield backend_for("openai", "smol", url)
