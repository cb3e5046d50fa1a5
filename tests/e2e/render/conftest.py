import shutil

import pytest

from scenarios.applications import MODULES


@pytest.fixture(autouse=True)
def browser():
    if not (shutil.which("chromium-headless-shell") and MODULES.exists()):
        pytest.skip("tests/run installs the browser and the applications")
