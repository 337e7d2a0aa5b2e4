import os
import subprocess

import pytest

from tests.real_servers.support import (
    CONTEXT,
    HOST,
    ContextContract,
    ServerContract,
    free_port,
    serving,
    text_model,
)

# Ollama uses a chat template of its own, which lacks the model's default system prompt.
SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"


class TestOllama(ServerContract, ContextContract):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, gguf_file, tmp_path_factory):
        port, home = free_port(), tmp_path_factory.mktemp("ollama")
        recipe = f"FROM {gguf_file}\nPARAMETER num_thread 1\nSYSTEM {SYSTEM}\n"
        (home / "Modelfile").write_text(recipe, encoding="utf-8")
        variables = {
            "HOME": str(home),
            "OLLAMA_HOST": f"{HOST}:{port}",
            "OLLAMA_CONTEXT_LENGTH": str(CONTEXT),
            "OLLAMA_NO_CLOUD": "1",
        }
        with serving(["ollama", "serve"], port, home, **variables) as url:
            create = ["ollama", "create", "smol"]
            subprocess.run(create, cwd=home, env=os.environ | variables, check=True)
            yield text_model("openai", "smol", url)
