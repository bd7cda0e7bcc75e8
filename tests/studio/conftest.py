import shutil

import pytest
from browsing import chromium, tab_on
from studio_support import studio_in


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """One studio for all tests. Its folder has a neighbour, `private`, which it must never reach."""
    folder = tmp_path_factory.mktemp("studio") / "folder"
    folder.mkdir()
    (folder.parent / "private").mkdir()
    with studio_in(folder) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    """By module, since Playwright holds the thread's event loop for as long as it runs."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser, studio):
    with tab_on(browser, studio.address, studio.folder) as opened:
        yield opened
