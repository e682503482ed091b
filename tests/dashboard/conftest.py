import uuid
from contextlib import closing

import pytest
from playwright.sync_api import expect

from streamer.dashboard.corrections import Corrections
from streamer.dashboard.database import Database
from tests.dashboard.rig import PATIENCE_SECONDS, Server, chromium, chromium_path


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Shared: give each conversation a name of its own."""
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def chat():
    return f"chat-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "corrections.sqlite3")) as database:
        yield database


@pytest.fixture
def corrections(database):
    return Corrections(database)


@pytest.fixture(scope="module")
def browser():
    if not chromium_path():
        pytest.skip("this test needs chromium or google-chrome on PATH")
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails its test on any script error or breach of the page's policy."""
    with browser.new_context(viewport={"width": 1360, "height": 820}) as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        yield page
        assert not faults
