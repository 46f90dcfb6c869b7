"""A small process without secrets that forks one confined child per job.

A fork here takes a few milliseconds and never blocks the collector. Jobs and results are JSON lines on stdin and
stdout. When stdin closes, the worker kills its child and exits.
"""

import gc
import json
import os
import random
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from ecet.grading.sandbox import ResourceLimits, jobs
from ecet.grading.sandbox.confinement import Confinement

_REPORT_FD = 3
_CONFINED_MARKER = b"confined\n"
_POLL_INTERVAL_S = 0.2
_READ_BYTES = 2**16


def serve_jobs(package_directories: list[str], temp_directory: str) -> None:
    confinement = Confinement(package_directories)
    gc.freeze()
    for line in sys.stdin.buffer:
        directory = tempfile.mkdtemp(prefix="ecet-", dir=temp_directory)
        try:
            result = _run_job(json.loads(line), confinement, directory)
        finally:
            _remove_directory(directory)
        print(json.dumps(result), flush=True)


def _run_job(job: dict[str, Any], confinement: Confinement, directory: str) -> dict[str, Any]:
    """Return the job's `output`, with either its `error` or, if the sandbox failed, a catalogue key in `failure`."""
    limits = ResourceLimits(*job["limits"])
    # A result must be enclosed in this nonce, so that the code cannot forge one by printing or exiting.
    nonce = os.urandom(16).hex().encode()
    (report_reader, report_writer), (output_reader, output_writer) = os.pipe(), os.pipe()
    pid = os.fork()
    if not pid:
        _run_child(job, confinement, directory, nonce, report_writer, output_writer)
    os.close(report_writer)
    os.close(output_writer)
    report, raw_output = bytearray(), bytearray()
    try:
        exceeded_limit = _wait_for_child(pid, {report_reader: report, output_reader: raw_output}, directory, limits)
    finally:
        os.kill(pid, signal.SIGKILL)
        _, status, usage = os.wait4(pid, 0)
        os.close(report_reader)
        os.close(output_reader)

    output = raw_output[: limits.output_bytes].decode(errors="replace")
    if not report.startswith(_CONFINED_MARKER):
        return {"output": output, "failure": "grading.sandbox.not_confined"}
    if len(raw_output) > limits.output_bytes:
        output += "\n[The rest of the output was left out.]"
    if len(segments := report.split(nonce)) == 3:
        return {"output": output, "error": json.loads(segments[1])}
    # Under load, the reported usage can be well below the CPU time at which the kernel sent SIGXCPU.
    if os.waitstatus_to_exitcode(status) == -signal.SIGXCPU or usage.ru_utime + usage.ru_stime >= limits.cpu_seconds:
        exceeded_limit = "time"
    if exceeded_limit:
        return {"output": output, "error": f"The code ran past its {exceeded_limit} limit."}
    if os.WIFSIGNALED(status) and os.WTERMSIG(status) in (signal.SIGKILL, signal.SIGTERM):
        return {"output": "", "failure": "grading.sandbox.child_killed"}
    return {"output": output, "error": "The code exited or crashed before it finished."}


def _run_child(
    job: dict[str, Any], confinement: Confinement, directory: str, nonce: bytes, report_fd: int, output_fd: int
) -> NoReturn:
    write, exit_process, encode = os.write, os._exit, json.dumps  # the code may monkeypatch these
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output_fd, 1)
        os.dup2(output_fd, 2)
        os.dup2(report_fd, _REPORT_FD)
        os.closerange(_REPORT_FD + 1, 64)
        confinement.apply_restrictions(directory, ResourceLimits(*job["limits"]))
        write(_REPORT_FD, _CONFINED_MARKER)
        random.seed(0)  # some tests use random inputs, and regrading must give the same verdict
        job_error = getattr(jobs, job["name"])(**job["arguments"])
        write(_REPORT_FD, nonce + encode(job_error).encode() + nonce)
    except Exception as error:
        write(2, str(error).encode())
    finally:
        exit_process(0)


def _wait_for_child(pid: int, buffers: dict[int, bytearray], directory: str, limits: ResourceLimits) -> str | None:
    """Read each pipe into its buffer until the child exits. Return "time" or "disk" if it exceeds that limit."""
    start_time = last_check_time = time.monotonic()
    pipes = list(buffers)
    while pipes or os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        readable, _, _ = select.select([0, *pipes], [], [], _POLL_INTERVAL_S if pipes else 0.0005)
        if 0 in readable:
            raise SystemExit  # nothing is sent during a job, so stdin has closed
        for pipe in readable:
            if not (chunk := os.read(pipe, _READ_BYTES)):
                pipes.remove(pipe)
            elif len(buffers[pipe]) <= limits.output_bytes:
                buffers[pipe] += chunk
        if (now := time.monotonic()) - last_check_time >= _POLL_INTERVAL_S:
            last_check_time = now
            if now - start_time - _read_run_queue_seconds(pid) > limits.wall_seconds:
                return "time"
            if _measure_directory_bytes(directory) > limits.directory_bytes:
                return "disk"
    return None


def _read_run_queue_seconds(pid: int) -> float:
    """Return the time that `pid` has waited for a processor, or 0 if the system does not report it."""
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    return 0


def _measure_directory_bytes(directory: str) -> int:
    """Return the total file size, plus one block per entry so that the number of empty files is also limited."""
    total, pending = 0, [directory]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                total += 4096 + entry.stat(follow_symlinks=False).st_size
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    return total


def _remove_directory(directory: str) -> None:
    try:
        Path(directory).rmdir()
    except OSError:  # unlike shutil.rmtree, chmod and rm handle any depth and permissions
        subprocess.run(["chmod", "-R", "u+rwx", directory], check=False, stdin=subprocess.DEVNULL)
        subprocess.run(["rm", "-rf", directory], check=False, stdin=subprocess.DEVNULL)
