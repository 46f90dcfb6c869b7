"""Time grading in the sandbox against one unconfined subprocess per solution.

With a directory of labelled answers as the argument, also print the graders' agreement with their labels.
"""

import gzip
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ecet.grading.registry import grade
from ecet.study.benchmarks import fetch_benchmark_files, load_benchmark_tasks

# A new process, so that the time includes starting the sandbox and its self-test.
GRADE_ALL = """
import json, sys
from ecet.grading.registry import grade
for row in json.load(sys.stdin):
    assert grade("code", row["prompt"] + row["canonical_solution"], row).passed, row["task_id"]
"""


def measure_grading_time() -> Iterator[tuple[str, float, float, str]]:
    (path,) = fetch_benchmark_files("humaneval")
    rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    programs = [
        f"{row['prompt']}{row['canonical_solution']}\n{row['test']}\ncheck({row['entry_point']})" for row in rows
    ]
    sandbox_times, plain_times = [], []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", GRADE_ALL], input=json.dumps(rows), text=True, check=True)
        middle = time.perf_counter()
        for program in programs:
            subprocess.run([sys.executable, "-c", program], check=True)
        sandbox_times.append(middle - start)
        plain_times.append(time.perf_counter() - middle)
    label = "Grading HumanEval's 164 reference solutions, against plain subprocesses (s)"
    yield label, min(sandbox_times), min(plain_times), "no slower"


def measure_agreement(directory: Path) -> Iterator[tuple[str, int, int]]:
    import pandas as pd

    gsm8k, humaneval, mmlu = (
        pd.read_parquet(directory / f"{name}.parquet") for name in ("gsm8k", "humaneval", "mmlu-pro")
    )
    verdicts = [grade("numeric", row.output_text, row.reference).passed for row in gsm8k.itertuples()]
    yield "GSM8K verdicts", (gsm8k.passed == verdicts).sum(), len(gsm8k)
    letters = mmlu.output_text.map(lambda reply: grade("choice", reply, "A").answer)
    yield "MMLU-Pro verdicts", ((letters == mmlu.reference) == mmlu.passed).sum(), len(mmlu)
    yield "MMLU-Pro letters", (letters.fillna("") == mmlu.prediction.fillna("")).sum(), len(mmlu)
    references = {task.task_id: task.reference for task in load_benchmark_tasks("humaneval")}
    match_count = sum(
        (labels == grade("code", solution, references[task_id]).passed).sum()
        for (task_id, solution), labels in humaneval.groupby(["task_id", "solution"]).passed
    )
    yield "HumanEval verdicts", match_count, len(humaneval)


if __name__ == "__main__":
    for label, sandbox_time, plain_time, target in measure_grading_time():
        print(f"{label}: {sandbox_time:.2f} against {plain_time:.2f}; target: {target}")
    for directory in sys.argv[1:]:
        for label, match_count, total in measure_agreement(Path(directory)):
            print(f"{label}: {match_count:,} of {total:,} ({match_count / total:.2%})")
