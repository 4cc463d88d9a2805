import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

import nbcli
from tests.support import SAMPLES

# Seeded and quick. For a long hunt: pytest --hypothesis-profile=fuzz
_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_COMMON)
settings.register_profile("fuzz", max_examples=5000, derandomize=False, **_COMMON)


def pytest_configure(config):
    settings.load_profile(config.getoption("--hypothesis-profile") or "quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    """Each test runs in an empty folder, which is also its home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in (
        "NBCLI_MODEL",
        "XDG_CACHE_HOME",
        "XDG_DATA_HOME",
        "NO_COLOR",
        "FORCE_COLOR",
        "COLUMNS",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def mail_model():
    return nbcli.train(SAMPLES / "corpus")


@pytest.fixture
def trained(mail_model):
    """./model.json, trained on the sample mail."""
    nbcli.save(mail_model, "model.json")
    return os.path.abspath("model.json")


@pytest.fixture
def textbook():
    """./model.json, trained on the four-document corpus, and a copy of that as ./corpus."""
    shutil.copytree(SAMPLES / "textbook", "corpus")
    model = nbcli.train("corpus")
    nbcli.save(model, "model.json")
    return model
