import pytest

from tests.induction.stand_ins import reverse, write_files


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("data") / "instruction-induction")


@pytest.fixture
def server(server):
    server.respond = reverse
    return server
