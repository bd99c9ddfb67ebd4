from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def graph(tmp_path):
    def write(text):
        path = tmp_path / "model.graph"
        path.write_text(text)
        return path

    return write
