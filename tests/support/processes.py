"""Start Python processes by forking a server that has the package imported, which saves two seconds on each."""

import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import connection
from pathlib import Path

_PRELOADED_MODULES = ["ipykernel.kernelapp", "ecet.collecting.collector", "ecet.workbook.book", "ecet.figures.plots"]


def start_python(command, env=None, cwd=None):
    """Start `[python, "-m" or "-c", ...]` in a new session with piped text output, as `subprocess.Popen` does."""
    if sys.platform == "win32":
        return subprocess.Popen(command, env=env, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    return ForkedProcess(command, dict(env or os.environ), Path(cwd or ".").resolve())


class ForkedProcess:
    """The part of the `subprocess.Popen` interface that the tests and jupyter_client use."""

    stdin = None

    def __init__(self, command, env, cwd):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([*_PRELOADED_MODULES, __name__])
        readers, writers = zip(*(context.Pipe(duplex=False) for _ in range(3)), strict=True)
        self._process = context.Process(target=_run_command, args=(command, env, cwd, *writers), daemon=True)
        self._process.start()
        self.pid, self._lock = self._process.pid, threading.Lock()
        for writer in writers:
            writer.close()
        self.stdout, self.stderr = (os.fdopen(os.dup(reader.fileno()), encoding="utf-8") for reader in readers[:2])
        # jupyter_client signals the process group, which is this process's own until the child has left it.
        readers[2].recv()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stdout.close()
        self.stderr.close()
        self.wait()

    def poll(self):
        with self._lock:  # Only one thread can read the exit status from the server.
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        if not connection.wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self._process.name, timeout)
        return self.poll()

    def communicate(self):
        with self, ThreadPoolExecutor(1) as pool:
            stderr = pool.submit(self.stderr.read)
            return self.stdout.read(), stderr.result()

    def send_signal(self, signal_number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal_number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run_command(command, env, cwd, stdout, stderr, started):
    gc.freeze()  # A garbage collection would copy the memory that is shared with the server.
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, writer in enumerate((stdout, stderr), 1):
        os.dup2(writer.fileno(), descriptor)
        writer.close()
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", buffering=1, encoding="utf-8", closefd=False)
    # A shell starts background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    started.send(True)
    _, option, target, *arguments = command
    sys.argv = [option, *map(str, arguments)]
    if option == "-m":
        runpy.run_module(target, run_name="__main__", alter_sys=True)
    else:
        exec(target, {"__name__": "__main__"})


def _exit_with_parent():
    multiprocessing.parent_process().join()
    os._exit(1)
