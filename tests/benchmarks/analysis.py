"""Time the statistics, commands and notebooks, each against its reference."""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import psutil
from jupyter_client.manager import start_new_kernel
from scipy import stats

import ecet
from ecet.attempts.export import write_csv
from ecet.files import BUNDLED_NOTEBOOK_DIRECTORY

ECET = str(Path(sys.executable).with_name("ecet"))
# Each call gets a new seed, so that no timing benefits from cached resamples.
SEEDS = count(100)
FUNCTION_NAMES = """describe audit estimate compare decompose per_task retry_budget pass_at_k characters
    latency_by_outcome variance by_calls front pick best_within_budget matrix gate plan repeat_experiment cascades
    recommend optimize_policy"""


def simulate_study(config_count, task_count, trials):
    rng = np.random.default_rng(config_count)
    designs = [
        ecet.Design(
            f"config {i:02}", rng.uniform(0.3, 0.9), calls=3, tokens_per_call=rng.uniform(200, 900), reasoning_share=0.5
        )
        for i in range(config_count)
    ]
    return ecet.simulate(designs, task_count, trials, seed=task_count)


def measure_seconds(function, *arguments, **keywords):
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


def measure_interleaved(function, reference, rounds):
    """Return the median seconds of both callables. They alternate, so that system load affects them equally."""
    timings = [(measure_seconds(function), measure_seconds(reference)) for _ in range(rounds)]
    return tuple(statistics.median(column) for column in zip(*timings, strict=True))


def run_command(*arguments):
    subprocess.run(list(map(str, arguments)), check=True, capture_output=True)


def measure_front_against_scipy(config_count, task_count, trials):
    attempts = simulate_study(config_count, task_count, trials)
    max_p95_s = float(ecet.estimate(attempts, "latency_p95_s")["value"].median())
    cost, passed, seconds = (
        attempts[name].to_numpy(float).reshape(config_count, task_count, trials)
        for name in ("cost_usd", "passed", "latency_s")
    )
    cost, passed = cost.mean(axis=2), passed.mean(axis=2)

    def compute_metrics(tasks, axis):
        latencies = seconds[:, tasks].reshape(config_count, *tasks.shape[:-1], -1)
        return np.stack([cost[:, tasks].mean(axis), passed[:, tasks].mean(axis), np.percentile(latencies, 95, axis)])

    # SciPy's time excludes parsing the table and computing the front.
    tasks = np.arange(task_count)
    return measure_interleaved(
        lambda: ecet.front(attempts, max_p95_s=max_p95_s, seed=next(SEEDS)),
        lambda: stats.bootstrap((tasks,), compute_metrics, n_resamples=2000, batch=200, method="percentile"),
        rounds=5 if trials > 1 else 15,
    )


def start_seven_kernels():
    for _ in range(7):
        manager, client = start_new_kernel(stderr=subprocess.DEVNULL)
        client.execute_interactive("import pandas, matplotlib.pyplot")
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def measure_run(source, output_directory):
    """Return the seconds of `ecet run`, and the peak resident gigabytes of its process tree."""
    start, peak_bytes = time.perf_counter(), 0
    command = [ECET, "run", str(source), "--out", str(output_directory)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while process.poll() is None:
        try:
            resident_bytes = sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
        except psutil.NoSuchProcess:
            continue
        peak_bytes = max(peak_bytes, resident_bytes)
        time.sleep(0.1)
    assert process.returncode == 0, process.stderr.read()
    return time.perf_counter() - start, peak_bytes / 1e9


def measure_analysis():
    """Yield a label, the measurement, the reference measurement and the target ratio for each benchmark."""
    yield "front, 20 × 500 × 10, against scipy (s)", *measure_front_against_scipy(20, 500, 10), "50× faster"
    yield "front, 7 × 200 × 1, against scipy (s)", *measure_front_against_scipy(7, 200, 1), "2× faster"
    attempts = simulate_study(49, 1700, 1)
    rng = np.random.default_rng(0)
    attempts = attempts.assign(
        segment=attempts.groupby("task_id").ngroup() % 12,
        confidence=attempts["passed"] + rng.normal(size=len(attempts)),
        answer=np.where(attempts["passed"], 0, rng.integers(1, 4, len(attempts))).astype(str),
    )
    timings = measure_interleaved(
        *(lambda run=run: run(attempts, seed=next(SEEDS)) for run in (ecet.optimize_policy, ecet.recommend)), rounds=5
    )
    yield "optimize_policy, 49 × 1700 × 1 with every signal, against recommend (s)", *timings, "under 10×"
    with tempfile.TemporaryDirectory() as directory:
        run_workbook = partial(run_command, ECET, "run", "seven-configs", "--out", directory)
        timings = measure_interleaved(run_workbook, start_seven_kernels, 3)
    yield "ecet run seven-configs, against seven kernels (s)", *timings, "at most 3×"
    run_summary = partial(run_command, ECET, "summary", "seven-configs")
    timings = measure_interleaved(
        run_summary, partial(run_command, sys.executable, "-c", "import pandas, scipy.stats"), 7
    )
    yield "ecet summary, against importing pandas and scipy.stats (s)", *timings, "at most 2×"


def measure_scale():
    measurements = []
    with tempfile.TemporaryDirectory() as directory:
        for task_count in (2000, 20_000):
            write_csv(simulate_study(50, task_count, 10), source := Path(directory, f"{task_count}.csv"))
            measurements.append(measure_run(source, Path(directory, "out")))
    (small_s, small_gb), (large_s, large_gb) = measurements
    yield "ecet run, 1 million attempts, against the limit (GB)", small_gb, 2, "under 1×"
    yield "ecet run, 10 million attempts, against the limit (GB)", large_gb, 8, "under 1×"
    yield "ecet run, 10 million attempts against 1 million (s)", large_s, small_s, "at most 12×"


def measure_features(config_count, task_count, trials):
    """Return the seconds of every function, command and notebook on one simulated study."""
    with tempfile.TemporaryDirectory() as directory:
        write_csv(simulate_study(config_count, task_count, trials), source := Path(directory, "attempts.csv"))
        attempts = ecet.load(source)
        timings = {"ecet.load": measure_seconds(ecet.load, source)}
        options = {"gate": {"simplest_first": sorted(attempts["config"].unique())}}
        for name in FUNCTION_NAMES.split():
            timings[f"ecet.{name}"] = measure_seconds(getattr(ecet, name), attempts, **options.get(name, {}))
        commands = {"summary": [], "export": [Path(directory, "copy.csv")], "run": ["--out", Path(directory, "out")]}
        for name, arguments in commands.items():
            timings[f"ecet {name}"] = measure_seconds(run_command, ECET, name, source, *arguments)
        for path in sorted(BUNDLED_NOTEBOOK_DIRECTORY.glob("*.ipynb")):
            papermill = sys.executable, "-m", "papermill", path, Path(directory, path.name)
            timings[path.name] = measure_seconds(run_command, *papermill, "-p", "source", source)
    return timings
