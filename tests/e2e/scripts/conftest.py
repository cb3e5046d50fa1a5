import pytest

from scripts import Scripts


@pytest.fixture
def scripts(tmp_path, running):
    return running(Scripts(tmp_path))
