import os

import pytest
from hypothesis import HealthCheck, settings

from streamer.models import load_model
from tests.broker import NoBroker, running_broker

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI everything that a test needs is installed, so a skip means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped under CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def default_model():
    return load_model("default")


@pytest.fixture(scope="session")
def broker():
    """A real Kafka broker at `broker.address`. It makes no topic by itself, and tests share it: use unique names."""
    try:
        with running_broker() as running:
            yield running
    except NoBroker as reason:
        pytest.skip(str(reason))
