"""Small studies for the collector's tests. Every task's answer is 42."""

import json
import sys

from ecet.ledger.results import read_results
from ecet.study.study_file import read_study
from support.processes import start_python
from support.provider import PRICE

_COLLECT_SCRIPT = """
import sys
from ecet.collecting import call_executor, collector
call_executor.INITIAL_BACKOFF_S = 0.001
if sys.argv[2:]:
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
report = collector.collect(sys.argv[1])
print(report)
sys.exit(not report.complete)
"""


def write_study(directory, url, *configs, tasks=3, source=None, decision=None, extra_tables=None, **sampling):
    """Write study.toml and tasks.jsonl, and return the study's path.

    Each of `configs` overrides the keys of a priced config named "a"; None omits a key. `tasks` is a count or a list of
    rows. `source` has the other keys of [[tasks]].
    """
    rows = tasks if isinstance(tasks, list) else map(_build_task_row, range(tasks))
    if tasks:
        (directory / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    default_config = {"name": "a", "model": "toy", "base_url": url, "max_tokens": 100, "price": PRICE}
    tables = [("[sampling]", sampling), ("[[tasks]]", {"file": "tasks.jsonl"} | (source or {}))]
    tables += [("[decision]", decision)] if decision else []
    tables += [(f"[{name}]", table) for name, table in (extra_tables or {}).items()]
    tables += [("[[configs]]", default_config | config) for config in configs or [{}]]
    path = directory / "study.toml"
    path.write_text("\n\n".join("\n".join([header, *_format_pairs(table)]) for header, table in tables))
    return path


def read_study_attempts(path):
    return read_results(read_study(path))[0]


def read_study_notes(path):
    """Return the values of each note by key, except the bottleneck note, which depends on machine load."""
    notes = (note for note in read_results(read_study(path))[1] if note.key != "collection.bottleneck")
    return {note.key.removeprefix("collection."): note.values for note in notes}


def start_collector(path, max_file_bytes=None, **options):
    limit = [str(max_file_bytes)] if max_file_bytes else []
    return start_python([sys.executable, "-c", _COLLECT_SCRIPT, str(path), *limit], **options)


def _build_task_row(n):
    return {"task_id": f"t{n}", "prompt": f"Question {n}", "reference": "42", "kind": "numeric"}


def _format_pairs(table):
    return [f"{key} = {_format_toml_value(value)}" for key, value in table.items() if value is not None]


def _format_toml_value(value):
    if isinstance(value, list):
        return f"[{', '.join(map(_format_toml_value, value))}]"
    return f"{{ {', '.join(_format_pairs(value))} }}" if isinstance(value, dict) else json.dumps(value)
