"""Run a command such as `ecet`, and read the files that it wrote."""

import io
import runpy
import subprocess
import sys
import traceback
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch


def run_module(module, *arguments, cwd="."):
    """Run `python -m module` in this process, which has its imports already, and return a `CompletedProcess`."""
    command, status = [module, *map(str, arguments)], 0
    streams = stdout, stderr = [io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2)]
    with (
        patch.multiple(sys, argv=command, path=[*sys.path]),
        chdir(cwd),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as error:
            status = error.code or 0
        except Exception:
            status = 1
            traceback.print_exc()
    return subprocess.CompletedProcess(command, status, *(stream.buffer.getvalue().decode() for stream in streams))


def run_module_in_subprocess(module, *arguments, cwd="."):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, check=False)


def build_parameter_flags(**parameters):
    return [part for pair in parameters.items() for part in ("-p", *pair)]


def read_files(directory):
    """Return the content of every file under `directory`, by relative path."""
    paths = [path for path in directory.rglob("*") if path.is_file()]
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}
