import json
import shutil
from pathlib import Path

import pytest

RELEASE = Path(__file__).with_name("0.1.0")


@pytest.fixture
def expected(igpl_home):
    """Fill IGPL_HOME with what 0.1.0 wrote from made-up data, and give what that release made of it."""
    shutil.copytree(RELEASE / "home", igpl_home)
    return json.loads((RELEASE / "expected.json").read_text())
