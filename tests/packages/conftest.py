import shutil

import pytest

from support import ROOT, run


@pytest.fixture(autouse=True)
def _outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH")
    monkeypatch.setenv("CMAKE_GENERATOR", "Ninja")
    # With no stored probe result for the driver, this package's own helper has to try it.
    monkeypatch.setenv("POLYGLAZE_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the working tree, also of what has not been committed."""
    copy = tmp_path_factory.mktemp("repository") / "polyglaze"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("build", ".*", "__pycache__"))
    git = ["git", "-C", copy, "-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=The working tree")
    return copy
