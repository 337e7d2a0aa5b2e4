import csv
import shutil

import pytest

from tests.conftest import ROOT


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VMLBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def prices(tmp_path):
    return shutil.copy(ROOT / "examples" / "prices.csv", tmp_path / "prices.csv")


@pytest.fixture
def write(tmp_path):
    """Write rows as CSV, or text as it is."""

    def write_file(content, name="table.csv", encoding="utf-8", **dialect):
        with (tmp_path / name).open("w", encoding=encoding, newline="") as file:
            if isinstance(content, str):
                file.write(content)
            else:
                csv.writer(file, **dialect).writerows(content)
        return tmp_path / name

    return write_file
