"""Production traces, as a study and as attempts.

The files in `cases/traces` hold the same eight calls to a loopback server, as each tool's SDK recorded them: OpenAI
instrumentation v2 2.4b0, OpenLLMetry 0.40, OpenInference 0.1.82, Langfuse 5.4, LangSmith 0.19 and LiteLLM 1.117. Stack
traces and runtime details are removed. Langfuse's spans are converted to rows of its observations API.
"""

import csv
import gzip
import json
import subprocess
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

import ecet
from ecet.attempts.readers.traces import exports
from ecet.cli import run_command
from ecet.errors import EcetError
from ecet.study.study_file import read_study
from ecet.study.task_loading import load_study_tasks, read_tasks
from support.provider import Provider

CASE_DIRECTORY = Path(__file__).parents[1] / "cases" / "traces"
START_S = 1_780_000_000

SYSTEM = {"role": "system", "content": "You answer support tickets."}
PARAMETERS = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
FUNCTION = {"name": "get_order", "description": "Look up an order.", "parameters": PARAMETERS}
TOOLS = [{"type": "function", "function": FUNCTION}]
CALL = {"id": "call_1", "type": "function", "function": {"name": "get_order", "arguments": '{"order_id": "A7"}'}}
SCHEMA = {"type": "object", "properties": {"label": {"type": "string"}}, "required": ["label"]}
JSON_SCHEMA = {"name": "label", "strict": True, "schema": SCHEMA | {"additionalProperties": False}}
FIELDS = {"response_format": {"type": "json_schema", "json_schema": JSON_SCHEMA}}


def build_user_message(text):
    return {"role": "user", "content": text}


TOOL_HISTORY = [
    SYSTEM,
    build_user_message("Refund order A7."),
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call_1", "content": '{"status": "refunded"}'},
]
EXPECTED_TASKS = {
    "repeated": {"messages": [SYSTEM, build_user_message("Why was I charged twice for {{ task_id }}?")]},
    "history": {"messages": TOOL_HISTORY, "tools": TOOLS},
    "tool_call": {
        "messages": [build_user_message("Where is order A7?")],
        "tools": TOOLS,
        "reference": '[{"name": "get_order", "arguments": {"order_id": "A7"}}]',
    },
    "parts": {
        "segment": "technical",
        "messages": [build_user_message("Label this ticket.\nThe app crashes.")],
        "request_fields": FIELDS,
        "reference": '{"label": "bug"}',
    },
    "chinese": {"segment": "technical", "messages": [build_user_message("应用无法启动")]},
}


def initialize_study(tmp_path, traces, *arguments):
    """Return the study's table, and its tasks without ids in a canonical order."""
    assert run_command(["init", str(tmp_path / "study"), "--from", str(traces), *arguments]) == 0
    tasks = [json.loads(line) for line in (tmp_path / "study" / "tasks.jsonl").read_bytes().splitlines()]
    assert len({task.pop("task_id") for task in tasks}) == len(tasks)
    return tomllib.loads((tmp_path / "study" / "study.toml").read_text("utf-8")), sort_tasks(tasks)


def sort_tasks(tasks):
    return sorted(tasks, key=lambda task: json.dumps(task, sort_keys=True))


def write_lines(path, records):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def encode_attributes(attributes):
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue"}
    values = {key: {kinds[type(item)]: str(item) if type(item) is int else item} for key, item in attributes.items()}
    return [{"key": key, "value": value} for key, value in values.items()]


def build_span(number, name, attributes, span_id="a", parent_id="", step_s=60, **fields):
    start_ns = (START_S + number * step_s) * 10**9
    ids = {"traceId": f"{number:032x}", "spanId": span_id, "parentSpanId": parent_id}
    times = {"startTimeUnixNano": str(start_ns), "endTimeUnixNano": str(start_ns + 2 * 10**9)}
    return ids | times | {"name": name, "attributes": encode_attributes(attributes), **fields}


def build_chat_attributes(prompt, model="acme-large"):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 20,
    } | (
        {"gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"type": "text", "content": prompt}]}])}
        if prompt
        else {}
    )


def wrap_spans(spans):
    return {"resourceSpans": [{"resource": {"attributes": []}, "scopeSpans": [{"spans": spans}]}]}


def build_litellm_row(number, prompt, tags=(), **fields):
    times = {"startTime": START_S + number, "endTime": START_S + number + 1}
    content = {"messages": [build_user_message(prompt)], "response": {"choices": [{"message": {"content": "ok"}}]}}
    return (
        {"id": "same", "call_type": "acompletion", "model": "acme-large", "request_tags": tags}
        | times
        | content
        | fields
    )


@pytest.mark.parametrize(
    ("name", "unlogged"),
    [
        ("otel-messages.jsonl", {"tools", "tool_call", "parts"}),
        ("otel-events.jsonl", {"tools", "tool_call", "request_fields"}),
        ("otel-indexed.jsonl", {"request_fields"}),
        *((name, set()) for name in ("openinference.jsonl", "langfuse.json", "litellm.jsonl", "litellm-spend.jsonl")),
        *((name, set()) for name in ("langsmith.jsonl", "langsmith-langchain.jsonl")),
    ],
)
def test_each_sdk_recording_gives_the_requests_that_were_sent(tmp_path, capsys, name, unlogged):
    study, tasks = initialize_study(tmp_path, CASE_DIRECTORY / f"{name}.gz")
    defaults = {"segment": "billing", "reference": "It is handled."}
    expected = [defaults | task for key, task in EXPECTED_TASKS.items() if key not in unlogged]
    assert tasks == sort_tasks([{key: task[key] for key in task.keys() - unlogged} for task in expected])
    assert study["mix"] == pytest.approx({"billing": 4 / 7, "technical": 3 / 7}, abs=1e-6)
    assert study["decision"]["current"].removesuffix("-0601") == "acme-large"
    assert study["decision"]["monthly_requests"] == 7
    assert [config["name"].removesuffix("-0601") for config in study["configs"]] == ["acme-large", "acme-small"]
    assert study["configs"][0]["temperature"] == 0.2
    output = capsys.readouterr().out
    assert all(text in output for text in ("1 failed call", "less than an hour", "85.7% of the calls"))
    with pytest.raises(EcetError, match="ecet init DIR --from"):
        ecet.load(CASE_DIRECTORY / f"{name}.gz")


@pytest.mark.parametrize("name", ["openinference-responses", "langsmith-protocols", "litellm-protocols"])
def test_responses_and_anthropic_requests_become_chat_messages(tmp_path, name):
    tasks = initialize_study(tmp_path, CASE_DIRECTORY / f"{name}.jsonl.gz")[1]
    expected = {"segment": "all", "messages": TOOL_HISTORY, "tools": TOOLS, "reference": "It is handled."}
    assert tasks == sort_tasks([expected | {"request_fields": FIELDS}] + [expected] * ("protocols" in name))


@pytest.mark.parametrize(
    "name", ["otel-indexed.jsonl", "openinference.jsonl", "langfuse.json", "langsmith.jsonl", "litellm.jsonl"]
)
def test_study_collects_and_gives_a_pick_and_a_yearly_saving(tmp_path, capsys, name):
    study, tasks = initialize_study(tmp_path, CASE_DIRECTORY / f"{name}.gz")
    path, (current, other) = tmp_path / "study" / "study.toml", (config["model"] for config in study["configs"])
    judgement = '{"reason": "ok", "score": 1}'
    with Provider(lambda call: judgement if "rubric" in call.body["messages"][0]["content"] else "Done.") as provider:
        prices = f'[prices]\n"{current}" = {{ input = 2, output = 8 }}\n"{other}" = {{ input = 0.2, output = 0.8 }}\n'
        text = path.read_text("utf-8").replace("http://127.0.0.1:8080/v1", provider.url)
        path.write_text(text.replace("[prices]", prices), "utf-8")
        assert run_command(["collect", str(path)]) == 0
    keys = ("messages", "tools", "response_format")
    sent = [{key: call.body.get(key) for key in keys} for call in provider.calls if call.body["model"] == other]
    expected = [{key: (task | task.get("request_fields", {})).get(key) for key in keys} for task in tasks]
    assert sort_tasks(sent) == sort_tasks(expected)
    judged = [json.loads(call.prompt) for call in provider.calls if "rubric" in call.body["messages"][0]["content"]]
    assert sorted(item["reference"] for item in judged) == sorted(task["reference"] for task in tasks)
    capsys.readouterr()
    assert run_command(["summary", str(path), "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["config"] == other
    saving_per_request = (20 * (2 - 0.2) + 50 * (8 - 0.8)) / 1e6
    assert answer["money"]["saving"]["value"] == pytest.approx(7 * 12 * saving_per_request)


@pytest.mark.parametrize("layout", ["lines", "object", "array", "directory"])
def test_mix_and_volume_count_each_call_once_in_any_layout(tmp_path, capsys, monkeypatch, layout):
    monkeypatch.setattr(exports, "_WINDOW_SIZE", 1 << 14)
    spans = []
    for number in range(200):
        segment = "legal" if number in (7, 9) else "technical" if number % 4 == 0 else "billing"
        attributes = build_chat_attributes(f"{segment} {number % 3 if segment == 'billing' else number}")
        spans.append(build_span(number, "chat acme-large", attributes, "d", "c"))
        spans += [build_span(number, "retry", {}, "c", "b"), build_span(number, "client", attributes, "b", "a")]
        spans.append(build_span(number, segment, {"gen_ai.operation.name": "invoke_agent"}))
    if layout == "directory":  # parents are in another file, and the files overlap
        write_lines(tmp_path / "traces" / "1.jsonl", [wrap_spans(spans[::4])])
        write_lines(tmp_path / "traces" / "day" / "2.jsonl", [wrap_spans(spans)])
    else:
        batches = [wrap_spans([span]) for span in spans]
        texts = {"lines": "\n".join(map(json.dumps, batches)), "array": json.dumps(batches)}
        (tmp_path / "traces").write_text(texts.get(layout) or json.dumps(wrap_spans(spans), indent=2))
    study, tasks = initialize_study(tmp_path, tmp_path / "traces", "--count", "20")
    assert study["mix"] == {"billing": 148 / 200, "technical": 50 / 200, "legal": 2 / 200}
    assert study["decision"]["monthly_requests"] == pytest.approx(60 * 24 * 30.44, rel=0.01)
    assert pd.DataFrame(tasks)["segment"].value_counts().to_dict() == {"technical": 15, "billing": 3, "legal": 2}
    output = capsys.readouterr().out
    assert "200 parents" in output and "400 non-LLM" in output and "invalid" not in output


def test_root_span_that_repeats_its_call_names_the_segment(tmp_path):
    spans = []
    for number, name in enumerate(["chat", "search", "search"] * 2):
        attributes = build_chat_attributes(f"Question {number}")
        spans += [build_span(number, name, attributes), build_span(number, "chat acme-large", attributes, "b", "a")]
    study, tasks = initialize_study(tmp_path, write_lines(tmp_path / "traces.json", [wrap_spans(spans)]))
    assert (study["mix"], len(tasks)) == (pytest.approx({"chat": 1 / 3, "search": 2 / 3}, abs=1e-6), 6)


@pytest.mark.parametrize(
    ("result", "expected"),
    [([{"type": "text", "text": "ok"}], "ok"), ([{"text": "ok", "page": 2}], '[{"text": "ok", "page": 2}]'), (0, "0")],
)
def test_system_instructions_and_tool_results_are_kept_whole(tmp_path, result, expected):
    messages = [
        {"role": "system", "parts": [{"type": "text", "content": "Be brief."}]},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "call_1", **CALL["function"]}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "call_1", "response": result}]},
    ]
    instructions = [{"type": "text", "content": SYSTEM["content"]}]
    content = {"gen_ai.input.messages": json.dumps(messages), "gen_ai.system_instructions": json.dumps(instructions)}
    path = write_lines(tmp_path / "traces.json", [build_span(0, "chat", build_chat_attributes(None) | content)])
    [task] = initialize_study(tmp_path, path)[1]
    assert [item["content"] for item in task["messages"]] == [SYSTEM["content"], "Be brief.", "", expected]


def test_sample_ignores_order_and_contains_a_smaller_one(tmp_path):
    rows = [build_litellm_row(number, f"Question {number}") for number in range(100)]
    large = initialize_study(tmp_path / "1", write_lines(tmp_path / "1.jsonl", rows), "--count", "20")[1]
    small = initialize_study(tmp_path / "2", write_lines(tmp_path / "2.jsonl", rows[::-1]), "--count", "10")[1]
    assert (len(small), len(large)) == (10, 20) and all(task in large for task in small)


def test_unusable_records_are_skipped_and_counted_by_reason(tmp_path, capsys):
    truncated = build_chat_attributes("A long question")
    truncated["gen_ai.input.messages"] = truncated["gen_ai.input.messages"][:-9]
    without_first_message = build_chat_attributes(None) | {
        "gen_ai.prompt.1.role": "user",
        "gen_ai.prompt.1.content": "?",
    }
    attributes = [build_chat_attributes("kept"), build_chat_attributes(None), truncated, without_first_message, {}]
    records = [wrap_spans([build_span(number, "chat", item)]) for number, item in enumerate(attributes)]
    records += [records[0], build_litellm_row(1, "redacted-by-litellm"), build_litellm_row(2, "hit", cache_hit=True)]
    records += [build_litellm_row(3, "mistyped", startTime="yesterday"), build_litellm_row(4, "mistyped", id={"a": 1})]
    path = write_lines(tmp_path / "traces.jsonl", records)
    last_line = json.dumps(build_litellm_row(5, "应用"), ensure_ascii=False).encode()
    path.write_bytes(path.read_bytes() + last_line[: last_line.index("用".encode()) + 1])
    assert [task["messages"] for task in initialize_study(tmp_path, path)[1]] == [[build_user_message("kept")]]
    output = capsys.readouterr().out
    assert all(text in output for text in ("3 truncated", "4 calls with no content", "1 non-LLM", "1 dup", "1 cache"))


def test_every_segment_has_tasks_and_names_stay_text(tmp_path):
    names = ['a"] = 1\n[judge]\x7f', "{{ 7*7 }}", "账单\\", *(f"rare {number}" for number in range(30))]
    model = 'm"\n[[configs]]\ncommand = ["x"] {{ 7*7 }}'
    rows = [
        build_litellm_row(100 * index + number, f"{{{{ segment }}}} {index} {number}", ["prod", name], model=model)
        for index, name in enumerate(names)
        for number in range(10 if index < 3 else 1)
    ]
    table, _ = initialize_study(tmp_path, write_lines(tmp_path / "traces.jsonl", rows), "--count", "4")
    expected = {"other": 1 / 2, 'a"] = 1 [judge]': 1 / 6, "{{ 7*7 }}": 1 / 6, "账单\\": 1 / 6}
    assert table["mix"] == pytest.approx(expected, abs=1e-6)
    study = read_study(tmp_path / "study" / "study.toml")
    assert {task.segment for task in load_study_tasks(study)} == expected.keys()
    assert [(config.model, config.command) for config in study.configs] == [(model.replace("\n", " "), None)]


def test_prices_come_from_the_published_list_or_from_consistent_logged_costs(tmp_path):
    rows = []
    for number in range(30):
        counts = {"prompt_tokens": 100 + number**2, "completion_tokens": 50 + number % 7}
        cost = (3 * counts["prompt_tokens"] + 15 * counts["completion_tokens"]) / 1e6
        model, factor = [("exact", 1), ("inconsistent", 1 + number % 2), ("gpt-4o-mini", 0)][number % 3]
        rows.append(build_litellm_row(number, str(number), model=model, response_cost=cost * factor, **counts))
    initialize_study(tmp_path, write_lines(tmp_path / "traces.jsonl", rows))
    prices = read_study(tmp_path / "study" / "study.toml").prices
    assert {model: price.list_prices for model, price in prices.items()} == {
        "exact": (3, 15),
        "gpt-4o-mini": (0.15, 0.6),
    }


def test_user_text_stays_out_of_git_and_no_file_is_overwritten(tmp_path, capsys):
    initialize_study(tmp_path, traces := CASE_DIRECTORY / "litellm.jsonl.gz")
    directory = tmp_path / "study"
    for name in ("study.sqlite", "study.sqlite-wal", "study.2027-01-01.sqlite", "study.attempts.csv"):
        (directory / name).touch()
    subprocess.run(["git", "init", "-q"], cwd=directory, check=True)
    untracked = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=directory, text=True)
    assert untracked.split() == [".gitignore", "study.toml"]
    (tmp_path / "tasks.jsonl").write_text("mine")
    assert run_command(["init", str(tmp_path), "--from", str(traces)]) == 2
    assert (tmp_path / "tasks.jsonl").read_text() == "mine" and not (tmp_path / "study.toml").exists()


@pytest.mark.parametrize(
    ("content", "arguments", "expected"),
    [
        (None, [], "traces.json"),
        (b"", [], "no LLM call"),
        (b'{"a": "\xe9 b"}', [], "UTF-8"),
        (gzip.compress(b"{}"), [], "UTF-8"),
        (b"{}", ["--count", "0"], "at least 1"),
    ],
)
def test_bad_input_gives_one_error_and_writes_nothing(tmp_path, capsys, content, arguments, expected):
    if content is not None:
        (tmp_path / "traces.json").write_bytes(content)
    assert run_command(["init", str(tmp_path / "study"), "--from", str(tmp_path / "traces.json"), *arguments]) == 2
    assert expected in capsys.readouterr().err and not (tmp_path / "study").exists()


def test_task_cannot_set_a_request_field_that_changes_its_cost(tmp_path):
    path = write_lines(tmp_path / "tasks.jsonl", [{"prompt": "?", "request_fields": {"max_tokens": 10**6}}])
    with pytest.raises(EcetError, match="max_tokens"):
        read_tasks(path, kind="judge")


# Each writer logs two models on two questions. A trace has two calls, of 100 input tokens (40 cached) and 20 output.
TRACES = [(0, "large", "Q1", 1), (1, "large", "Q2", 1), (2, "small", "Q1", 0), (3, "small", "Q2", 1)]


def format_time(number, offset_s=0):
    return datetime.fromtimestamp(START_S + 60 * number + offset_s, UTC).isoformat()


def write_otel_scores(directory):
    spans = []
    for number, model, prompt, score in TRACES:
        result = {"gen_ai.evaluation.name": "correct", "gen_ai.evaluation.score.value": float(score)}
        events = [{"name": "gen_ai.evaluation.result", "attributes": encode_attributes(result)}]
        spans.append(build_span(number, "agent", build_chat_attributes(None, model), events=events))
        attributes = build_chat_attributes(None, model) | {"gen_ai.usage.cache_read.input_tokens": 40}
        message = {"name": "gen_ai.user.message", "attributes": encode_attributes({"content": prompt})}
        spans += [build_span(number, "chat", attributes, span_id, "a", events=[message]) for span_id in "bc"]
    return write_lines(directory / "spans.json", [wrap_spans(spans)])


def write_phoenix_scores(directory):
    spans, annotations = [], []
    for number, model, prompt, score in TRACES:
        common = {
            "context.trace_id": f"t{number}",
            "start_time": format_time(number),
            "end_time": format_time(number, 2),
        }
        spans.append(common | {"context.span_id": f"a{number}", "name": "agent", "span_kind": "CHAIN"})
        fields = {"model_name": model, "input_messages": [{"message.role": "user", "message.content": prompt}]}
        counts = {"prompt": 100, "completion": 20, "prompt_details.cache_read": 40}
        fields |= {f"token_count.{name}": count for name, count in counts.items()}
        call = common | {f"attributes.llm.{name}": value for name, value in fields.items()} | {"span_kind": "LLM"}
        spans += [call | {"context.span_id": f"{name}{number}", "parent_id": f"a{number}"} for name in "bc"]
        annotations.append({"span_id": f"a{number}", "annotation_name": "correct", "result.score": score})
    pd.DataFrame(spans).astype({"start_time": "datetime64[ns, UTC]"}).to_parquet(directory / "spans.parquet")
    write_lines(directory / "annotations" / "1.jsonl", [item | {"annotator_kind": "HUMAN"} for item in annotations])
    return directory


def build_langfuse_generation(number, name, prompt):
    usage = {"input": 60, "input_cached_tokens": 40, "output": 15, "output_reasoning_tokens": 5, "total": 120}
    fields = {"id": f"{name}{number}", "type": "GENERATION", "input": json.dumps([build_user_message(prompt)])}
    times = {"start_time": format_time(number), "end_time": format_time(number, 2)}
    return fields | times | {"trace_id": f"t{number}", "usage_details": usage, "cost_details": {"total": 0.25}}


def convert_to_camel_case(record):
    return {key[0] + key.title().replace("_", "")[1:]: value for key, value in record.items()}


def write_langfuse_blob_scores(directory):
    for number, model, prompt, score in TRACES:
        rows = [build_langfuse_generation(number, name, prompt) | {"provided_model_name": model} for name in "bc"]
        write_lines(directory / "observations_v2" / f"{number}.jsonl", rows)
        row = {"id": f"s{number}", "trace_id": f"t{number}", "observation_id": None, "name": "correct", "value": score}
        write_lines(directory / "scores" / f"{number}.json", [[row | {"data_type": "NUMERIC"}]])
    (directory / "scores" / "empty.json").write_text("[]")
    return directory


def write_langfuse_api_scores(directory):
    traces = []
    for number, model, prompt, score in TRACES:
        rows = [
            convert_to_camel_case(build_langfuse_generation(number, name, prompt)) | {"model": model} for name in "bc"
        ]
        row = {"id": f"s{number}", "traceId": f"t{number}", "name": "correct", "value": score, "dataType": "BOOLEAN"}
        scores = [row, row | {"id": f"inner{number}", "observationId": f"b{number}", "value": 0}]
        traces.append({"id": f"t{number}", "name": "agent", "timestamp": "", "observations": rows, "scores": scores})
    return write_lines(directory / "traces.jsonl", traces)


def write_langfuse_ui_scores(directory):
    rows = []
    for number, model, prompt, score in TRACES:
        call = {"providedModelName": model, "parentObservationId": f"a{number}", "correct": None}
        rows += [convert_to_camel_case(build_langfuse_generation(number, name, prompt)) | call for name in "bc"]
        rows.append(rows[-1] | {"id": f"a{number}", "type": "SPAN", "parentObservationId": None, "correct": [score]})
    return write_lines(directory / "observations.json", [rows])


def write_langsmith_scores(directory):
    runs = []
    for number, model, prompt, score in TRACES:
        common = {"trace_id": f"t{number}", "start_time": format_time(number), "end_time": format_time(number, 2)}
        usage = {"input_tokens": 100, "output_tokens": 20, "input_token_details": {"cache_read": 40}}
        inputs = {"model": model, "messages": [build_user_message(prompt)]}
        call = common | {
            "run_type": "llm",
            "inputs": inputs,
            "outputs": {"usage_metadata": usage},
            "total_cost": "0.25",
        }
        children = [call | {"id": f"{name}{number}", "parent_run_id": f"t{number}"} for name in "bc"]
        totals = {"prompt_tokens": 200, "total_cost": "0.5", "feedback_stats": {"correct": {"n": 1, "avg": score}}}
        runs.append(common | totals | {"id": f"t{number}", "run_type": "chain", "inputs": {}, "child_runs": children})
    return write_lines(directory / "runs.json", [{"runs": runs}])


def write_csv(path, rows, encode_cell):
    with path.open("w", newline="") as file:
        file.write(",".join(rows[0]) + "\n")
        csv.writer(file).writerows([encode_cell(row.get(key)) for key in rows[0]] for row in rows)
    return path


def write_langfuse_csv_scores(directory):
    rows = json.loads(write_langfuse_ui_scores(directory).read_text())
    rows[0]["output"] = "a,\n" * 50_000
    path = write_csv(directory / "1.csv", rows, lambda cell: json.dumps(cell) if type(cell) in (dict, list) else cell)
    path.write_bytes(path.read_bytes() + b'b9,GENERATION,"[{')
    return path


def write_langfuse_quoted_csv_scores(directory):
    rows = json.loads(write_langfuse_ui_scores(directory).read_text())
    return write_csv(directory / "1.csv", rows, lambda cell: json.dumps(cell or ""))


def write_langfuse_pandas_csv_scores(directory):
    pd.DataFrame(json.loads(write_langfuse_ui_scores(directory).read_text())).to_csv(directory / "1.csv.gz")
    return directory / "1.csv.gz"


def write_langfuse_download_scores(directory):
    traces = list(map(json.loads, write_langfuse_api_scores(directory).read_text().splitlines()))
    records = [{"observations": trace.pop("observations"), "trace": trace | {"tags": []}} for trace in traces]
    path = write_lines(directory / "traces.jsonl", records)
    path.write_bytes(path.read_bytes() + '{"name": "应'.encode()[:-1])
    return path


def write_langsmith_feedback_scores(directory):
    runs = json.loads(write_langsmith_scores(directory).read_text())["runs"]
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "prompt_token_details": {"cache_read": 40}, "outputs": {}}
    for run in runs:
        score = run.pop("feedback_stats")["correct"]["avg"]
        feedback = {"id": f"f{run['id']}", "run_id": run["id"], "key": "correct", "score": score}
        write_lines(directory / f"{run['id']}.json", [feedback | {"feedback_source": {"type": "api"}}])
        run["child_runs"] = [child | usage for child in run["child_runs"]]
    write_lines(directory / "runs.json", runs)
    return directory


@pytest.mark.parametrize("write_traces", [value for name, value in dict(globals()).items() if name.endswith("_scores")])
def test_scored_trace_is_one_attempt_with_the_usage_of_its_calls(tmp_path, write_traces):
    attempts = ecet.load(path := write_traces(tmp_path))
    assert attempts.groupby("config")["passed"].agg(["sum", "size"]).to_numpy().tolist() == [[2, 2], [1, 2]]
    assert attempts["task_id"].nunique() == 2
    measures = attempts[["input_tokens", "cache_read_tokens", "output_tokens", "calls", "latency_s"]]
    assert measures.drop_duplicates().to_numpy().tolist() == [[200, 80, 40, 2, 2]]
    assert list(attempts.get("cost_usd", [])) == [0.5] * (4 if "lang" in write_traces.__name__ else 0)
    assert [task["messages"] for task in initialize_study(tmp_path, path)[1]] == [
        [build_user_message(prompt)] for prompt in ("Q1", "Q2")
    ]


def test_only_production_traffic_sets_the_model_the_volume_and_the_segments(tmp_path, capsys):
    rows = [build_langfuse_generation(number, "a", f"Q{number}") for number in (*range(121), -500_000)]
    for number, row in enumerate(rows):
        row |= {"trace_name": f"Reply to user {number}" if number < 20 else "ab"[number % 2]}
        row |= {"model": "large" if number < 50 else None, "output": "ok"}
    rows += [row | {"id": "judge", "model": "judge", "environment": "langfuse-llm-as-a-judge"} for row in rows]
    unfinished = [row | {"output": None, "end_time": None} for row in rows[:5]]
    study, tasks = initialize_study(tmp_path, write_lines(tmp_path / "traces.jsonl", unfinished + rows))
    assert study["decision"] == {"current": "large", "monthly_requests": pytest.approx(60 * 24 * 30.44, rel=0.02)}
    assert study["mix"] == pytest.approx({"a": 51 / 122, "b": 51 / 122, "other": 20 / 122}, abs=1e-6)
    assert [task["reference"] for task in tasks] == ["ok"] * 122
    assert "5 duplicate spans, 122 calls by" in capsys.readouterr().out


VERCEL_CALL = {"type": "tool-call", "toolCallId": "call_1", "toolName": "get_order", "input": {"order_id": "A7"}}
VERCEL_RESULT = {"type": "tool-result", "toolCallId": "call_1", "output": {"value": {"status": "refunded"}}}
VERCEL_MESSAGES = [{"role": "assistant", "content": [VERCEL_CALL]}, {"role": "tool", "content": [VERCEL_RESULT]}]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"output": '{"text": "a", "label": "b"}'}, {"reference": '{"text": "a", "label": "b"}'}),
        ({"output": {"object": "response", "tools": [FUNCTION], "output": [SYSTEM]}}, {"tools": TOOLS}),
        ({"input": VERCEL_MESSAGES}, {"messages": TOOL_HISTORY[2:]}),
        (
            {"input": {"contents": "Q", "config": {"system_instruction": SYSTEM["content"]}}},
            {"messages": [SYSTEM, build_user_message("Q")]},
        ),
    ],
)
def test_task_keeps_the_fields_that_frameworks_log_elsewhere(tmp_path, fields, expected):
    rows = [build_langfuse_generation(0, "a", "Q") | fields]
    rows += [build_langfuse_generation(1, "a", "") | {"input": "<truncated due to size exceeding limit>"}]
    [task] = initialize_study(tmp_path, write_lines(tmp_path / "traces.jsonl", rows))[1]
    assert task | expected == task


def test_log_with_added_verdicts_is_still_read_as_a_table(tmp_path):
    rows = [build_litellm_row(number, "?", id=f"q{number}", passed=number > 0) for number in range(3)]
    assert ecet.load(write_lines(tmp_path / "log.jsonl", rows))["passed"].tolist() == [False, True, True]
