import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.ui.ownership import is_owner
from tests.ui.driving import wait_until


@pytest.mark.skipif(sys.platform == "win32", reason="its stand-in for a browser is a shell command")
def test_the_browser_that_igpl_opens_is_the_owners(new_page, igpl_home, tmp_path):
    ProfileStore(igpl_home / "profiles.sqlite").create("owners")
    is_owner("another browser", has_link=False, in_private=True)
    opened, page = tmp_path / "opened", new_page(secret=None)
    browser = f"""sh -c 'echo "$0" > {opened}' %s"""
    settings = {"DISPLAY": ":0", "BROWSER": browser, "STREAMLIT_SERVER_PORT": "0"}
    with subprocess.Popen([sys.executable, "-m", "igpl_engine"], env=os.environ | settings) as app:
        try:
            wait_until(page, lambda: opened.exists() and opened.read_text())
            page.goto(opened.read_text().strip())
            expect(page.get_by_role("combobox", name="Profile")).to_have_value("owners")
            page.close()
        finally:
            app.kill()
