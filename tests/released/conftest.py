import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def expected(igpl_home, request):
    """Fill IGPL_HOME with what the module's RELEASE wrote from made-up data, and give its results."""
    release = Path(__file__).with_name(request.module.RELEASE)
    shutil.copytree(release / "home", igpl_home)
    return json.loads((release / "expected.json").read_text())
