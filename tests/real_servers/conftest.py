from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

from tests.real_servers.gguf_file import write_gguf
from tests.real_servers.support import HOST, MODEL


@pytest.fixture(scope="session", autouse=True)
def _vllm_on_loopback():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VLLM_HOST_IP", HOST)
        patch.setenv("VLLM_NO_USAGE_STATS", "1")
        patch.delenv("VLLM_TARGET_DEVICE", raising=False)  # It would overrule the plugin.
        yield


@pytest.fixture(scope="session")
def checkpoint():
    return Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))


@pytest.fixture(scope="session")
def gguf_file(checkpoint, tmp_path_factory):
    path = tmp_path_factory.mktemp("gguf") / "smol.gguf"
    write_gguf(checkpoint, path)
    return path
