"""These tests use only the released interface, so no change to the package's internals may break them."""

import shlex

import pytest

from support.command import run_module


@pytest.fixture(name="working_directory", autouse=True)
def create_working_directory(tmp_path, monkeypatch):
    """Change to an empty directory, and disable downloads by pointing `ECET_MIRROR` at a missing one."""
    monkeypatch.setenv("ECET_MIRROR", str(tmp_path / "no mirror"))
    monkeypatch.setenv("ECET_CACHE", str(tmp_path / "cache"))
    (directory := tmp_path / "work").mkdir()
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture(name="run_command")
def get_command_runner():
    def run_command(line):
        """Run a command line such as `ecet collect study.toml`, assert exit status 0, and return its stdout."""
        process = run_module(*shlex.split(line, comments=True))
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    return run_command
