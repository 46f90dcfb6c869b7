"""Permanently restrict the current process's files, network, system calls and resources, to run graded code."""

import multiprocessing.context
import os
import resource
import shutil
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import nono_py

from ecet.grading.sandbox import ResourceLimits

_SYSTEM_PATHS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/usr/share/zoneinfo", "/dev/urandom"),
    *("/System/Library", "/opt/homebrew/Cellar", "/usr/local/Cellar"),
)
_MACOS_RULES = ("(deny process-fork)", "(deny process-exec)", "(deny process-info*)", "(deny sysctl-read)")


class Confinement:
    """The sandbox rules: built once in the worker, and applied by each forked child."""

    def __init__(self, package_directories: list[str]) -> None:
        if not nono_py.is_supported():
            raise RuntimeError(nono_py.support_info().details)
        python_paths = (sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", *package_directories)
        self._rules = nono_py.CapabilitySet()
        for path in map(Path, (*python_paths, *_SYSTEM_PATHS)):
            if path.exists():
                allow = self._rules.allow_path if path.is_dir() else self._rules.allow_file
                allow(str(path), nono_py.AccessMode.READ)
        self._rules.allow_file(os.devnull, nono_py.AccessMode.READ_WRITE)
        self._rules.deduplicate()
        self._mapped_bytes = 0
        if sys.platform == "linux":
            from ecet.grading.sandbox import seccomp

            self._filter, self._apply_filter = seccomp.build_filter(), seccomp.apply_filter
        else:
            self._rules.block_network()
            for rule in _MACOS_RULES:
                self._rules.platform_rule(rule)
            # macOS maps hundreds of gigabytes into every process, and the memory limit counts them.
            self._mapped_bytes = 1024 * int(subprocess.check_output(["/bin/ps", "-o", "vsz=", "-p", str(os.getpid())]))

    def apply_restrictions(self, directory: str, limits: ResourceLimits) -> None:
        os.chdir(directory)
        os.environ.update(HOME=directory, TMPDIR=directory)
        # Landlock cannot restrict chmod or named semaphores to a directory, so both are denied. These patches let
        # file copies and thread pools work without them.
        shutil.copymode = shutil.copystat = lambda *_, **__: None
        multiprocessing.context.BaseContext.Lock = lambda _: threading.Lock()  # type: ignore
        self._rules.allow_path(directory, nono_py.AccessMode.READ_WRITE)
        nono_py.apply(self._rules)
        for resource_id, maximum in (
            (resource.RLIMIT_AS, self._mapped_bytes + limits.memory_bytes),
            (resource.RLIMIT_FSIZE, limits.file_bytes),
            (resource.RLIMIT_NOFILE, limits.open_files),
            (resource.RLIMIT_CORE, 0),
        ):
            resource.setrlimit(resource_id, (maximum, maximum))
        # SIGXCPU identifies a timeout. SIGKILL follows only if the code ignores it.
        resource.setrlimit(resource.RLIMIT_CPU, (limits.cpu_seconds, limits.cpu_seconds + 1))
        if sys.platform == "linux":
            self._apply_filter(self._filter)
