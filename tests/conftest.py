from functools import cache

import pytest

from tests.support import ROOT, load


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRACESQL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TRACESQL_DB", str(tmp_path_factory.mktemp("default") / "absent.duckdb"))
        patch.setenv("TRACESQL_DEBUG", "1")
        yield


@pytest.fixture(scope="module")
def opened():
    """Gives the session of a trace, which is loaded once for a file of tests."""
    sessions = []

    @cache
    def open_once(trace):
        sessions.append(load(ROOT / trace))
        return sessions[-1]

    yield open_once
    for session in sessions:
        session.close()
