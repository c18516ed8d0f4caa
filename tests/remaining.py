"""`pytest --remaining` runs just the tests that the last run skipped or could not collect.

So a run without the extras and the real data, then one with them, run each test once.
"""

import pytest

_KEY = "zsl_jax/finished"


class Record:
    """Notes the tests that ran to their end."""

    def __init__(self, finished: set[str]) -> None:
        self.finished = finished

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list) -> None:
        config.hook.pytest_deselected(items=[i for i in items if i.nodeid in self.finished])
        items[:] = [item for item in items if item.nodeid not in self.finished]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and not report.skipped:
            self.finished.add(report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not hasattr(session.config, "workerinput"):  # A worker sees only its own share.
            session.config.cache.set(_KEY, sorted(self.finished))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--remaining", action="store_true", help="run what the last run skipped")


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "cache"):  # It can be switched off.
        finished = config.cache.get(_KEY, []) if config.getoption("remaining") else []
        config.pluginmanager.register(Record(set(finished)))
