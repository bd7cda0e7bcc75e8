import pytest
from studio_support import studio_in


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """One studio for all tests. Its folder has a neighbour, `private`, which it must never reach."""
    folder = tmp_path_factory.mktemp("studio") / "folder"
    folder.mkdir()
    (folder.parent / "private").mkdir()
    with studio_in(folder) as client:
        yield client
