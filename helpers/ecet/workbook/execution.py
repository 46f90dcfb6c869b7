"""Execute notebooks in parallel with papermill, each in a new kernel of the running interpreter."""

import logging
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from tqdm import tqdm

from ecet.collecting import NO_CALLS_VARIABLE
from ecet.errors import EcetError, NotebookFailed
from ecet.localization.catalog import Message, format_message
from ecet.workbook import ATTEMPTS_PATH_VARIABLE, STAGING_DIRECTORY_VARIABLE
from ecet.workbook.parameters import Parameters
from ecet.workbook.report import list_output_names

# Each kernel holds a copy of the table, so a large table gets fewer workers.
_MEMORY_BUDGET_BYTES = 1500 * 10**6
_KERNEL_BASE_BYTES = 250 * 10**6
_SKIP_TAG = "skip-execution"  # nbclient does not execute a cell with this tag.
_KERNEL_STARTUP_LINES = (
    # Garbage collection during imports takes a tenth of a kernel's startup time.
    "__import__('gc').set_threshold(50_000)",
    # Only text comes back from a kernel, so an EcetError's traceback is its reason in both languages.
    "__import__('ecet').EcetError._render_traceback_ = lambda error: [str(error), error.reason.text('zh')]",
)


def execute_notebooks(paths: list[Path], parameters: Parameters, attempts_path: Path, staging_directory: Path) -> None:
    """Execute the notebooks into `staging_directory`/notebooks. The first failure kills the other kernels."""
    # papermill warns about each parameter that a notebook does not declare, and logs the kernels that are killed.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    max_kernels = _MEMORY_BUDGET_BYTES // (_KERNEL_BASE_BYTES + 2 * attempts_path.stat().st_size)
    (directory := staging_directory / "notebooks").mkdir()
    # The kernels already use every core, so BLAS threads would only contend.
    environment = os.environ | {NO_CALLS_VARIABLE: "1", "OPENBLAS_NUM_THREADS": "1"}
    environment |= {ATTEMPTS_PATH_VARIABLE: str(attempts_path), STAGING_DIRECTORY_VARIABLE: str(staging_directory)}
    kernels: list[AsyncKernelManager] = []

    class KernelManager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # With no directories to search, "python3" is the running interpreter.
            super().__init__(**options, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
            if os.name == "posix":
                self.transport, self.ip = "ipc", str(attempts_path.with_name(str(id(self))))

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options | {"env": environment})
            kernels.append(self)

    with ThreadPoolExecutor(max(1, min(len(paths), os.cpu_count() or 1, max_kernels))) as pool:
        futures = {pool.submit(_execute_notebook, path, directory, parameters, KernelManager): path for path in paths}
        try:
            label = format_message("report.run.progress", parameters.language)
            progress = tqdm(as_completed(futures), label, len(paths), leave=False, unit="", disable=None)
            for future in progress:
                future.result()
                progress.set_postfix_str(futures[future].stem, refresh=False)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            while wait([future for future in futures if not future.cancelled()], timeout=0.1).not_done:
                for kernel in kernels:
                    if process := getattr(kernel.provisioner, "process", None):
                        process.kill()


def _execute_notebook(path: Path, directory: Path, parameters: Parameters, kernel_manager_class: type) -> None:
    notebook, output_path = nbformat.read(path, as_version=4), directory / path.name
    for cell in notebook.cells:
        if "optional" in cell.metadata.get("tags", []) and not parameters.is_requested(list_output_names(cell.source)):
            cell.metadata.tags.append(_SKIP_TAG)
    try:
        notebook = papermill.execute_notebook(
            notebook,
            output_path,
            parameters.model_dump(mode="json", exclude={"out"}),
            kernel_name="python3",
            kernel_manager_class=kernel_manager_class,
            progress_bar=False,
            request_save_on_cell_execute=False,
            shutdown_kernel="immediate",
            extra_arguments=[f"--IPKernelApp.exec_lines={line}" for line in _KERNEL_STARTUP_LINES],
        )
    except papermill.PapermillExecutionError as error:
        if len(error.traceback) == 2 and error.traceback[0] == error.evalue:
            cause = SimpleNamespace(en=error.evalue, zh=error.traceback[1])
            raise EcetError(Message("workbook.notebook_stopped", notebook=path.name, cause=cause)) from None
        output_path = Path(shutil.move(str(output_path), tempfile.mkdtemp(prefix="ecet-failed-")))
        fields = {"notebook": path.name, "type": error.ename, "cause": error.evalue, "path": output_path}
        raise NotebookFailed(Message("workbook.notebook_failed", **fields)) from None
    except DeadKernelError:
        raise NotebookFailed(Message("workbook.kernel_died", notebook=path.name)) from None
    # papermill treats sys.exit(0) as success.
    if any(output.output_type == "error" for cell in notebook.cells for output in cell.get("outputs", [])):
        raise NotebookFailed(Message("workbook.notebook_exited", notebook=path.name))
    _strip_run_metadata(notebook)
    nbformat.write(notebook, output_path)


def _strip_run_metadata(notebook: nbformat.NotebookNode) -> None:
    """Remove times, paths and the random cell id, so that a rerun writes the same bytes, and remove the skip tags."""
    for node in (notebook, *notebook.cells):
        for key in ("papermill", "execution"):
            node.metadata.pop(key, None)
        tags = node.metadata.get("tags", [])
        if "id" in node and "injected-parameters" in tags:
            node.id = "injected-parameters"
        if "optional" in tags and _SKIP_TAG in tags:
            tags.remove(_SKIP_TAG)
