import gc
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from support.processes import start_python

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# These have the longest files, which run first so that the workers finish together.
SLOW_DIRECTORIES = {"workbook", "figures", "collecting"}
SANDBOX_UNAVAILABLE = "the sandbox has no build for Python 3.15"


def pytest_configure():
    # At the default threshold, full garbage collections scan every imported module many times.
    gc.set_threshold(50_000)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.parent.name not in SLOW_DIRECTORIES)


@pytest.fixture(autouse=sys.platform != "win32", scope="session")
def patch_kernel_launcher():
    """Fork the kernels that this process starts. A command in a subprocess still starts new interpreters."""

    def launch_kernel(command, env=None, cwd=None, **_):
        return start_python(command, env, cwd)

    with patch("jupyter_client.provisioning.local_provisioner.launch_kernel", launch_kernel):
        yield


@pytest.hookimpl(wrapper=True, specname="pytest_runtest_makereport")
def pytest_skip_sandbox_failures(item, call):
    """From Python 3.15, report a test as skipped if it failed because the sandbox is missing."""
    report = yield
    if sys.version_info >= (3, 15) and call.excinfo and "nono-py is not installed" in str(call.excinfo.value):
        report.outcome, report.longrepr = "skipped", (str(item.path), item.location[1], SANDBOX_UNAVAILABLE)
    return report


@pytest.fixture(name="public_data", scope="session")
def get_public_data_directory():
    """Return the directory of third-party data sets, which cannot be committed. Skip the test if it is absent."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip(f"the public data directory {PUBLIC_DATA} does not exist")
    return PUBLIC_DATA
