"""Logs with names and layouts that no list anticipates: they load correctly, or raise an error whose flag works."""

import json
import re
import shlex
from zipfile import ZipFile

import pandas as pd
import pytest

from ecet.attempts.currencies import get_currency
from ecet.attempts.loading import load
from ecet.files.json_files import read_json, read_json_lines
from support.logs import (
    build_harbor_trial,
    build_inspect_log,
    build_inspect_sample,
    count_passes,
    format_notes,
    get_load_error,
    get_suggested_mappings,
    list_rows,
    write_evalscope_run,
    write_file,
    write_harbor_job,
)

ROW = {"model": "m", "id": 1, "correct": True}
SETTINGS = [
    ("structured_output", (True, False)),
    ("batch_size", (1, 32)),
    ("thinking_tokens", (0, 4000)),
    ("num_rounds", (1, 3)),
]


def build_rows(header, value, passed):
    return [ROW | {"id": task, header: value, "correct": passed} for task in range(3)]


@pytest.mark.parametrize(("header", "values"), SETTINGS)
@pytest.mark.parametrize("layout", ["table", "numbered trials", "files"])
def test_setting_of_any_name_is_not_pooled(tmp_path, header, values, layout):
    first, second = build_rows(header, values[0], True), build_rows(header, values[1], False)
    source = pd.DataFrame(first + second)
    if layout == "numbered trials":
        source["trial"] = [1, 1, 1, 2, 2, 2]
    elif layout == "files":
        write_file(tmp_path, "a.jsonl", first)
        source = write_file(tmp_path, "b.jsonl", second).parent
    as_configs, _, as_trials = get_suggested_mappings(source)
    assert sorted(count_passes(load(source, columns=as_configs)).values()) == [(0, 3), (3, 3)]
    assert count_passes(load(source, columns=as_trials)) == {"m": (3, 6)}


def test_setting_stated_above_rows_is_not_pooled(tmp_path):
    for tone in ("terse", "warm"):
        settings = {"tone": tone, "output_dir": tone}
        write_file(tmp_path, f"{tone}.json", {"params": settings, "rows": build_rows("level", 1, tone == "warm")})
    assert get_suggested_mappings(tmp_path)[0] == {"config": "model+tone"}


def test_shards_with_different_constant_columns_are_one_config(tmp_path):
    for shard in (0, 1):
        write_file(tmp_path, f"{shard}.jsonl", [ROW | {"id": f"{shard}-{n}", "shard": shard} for n in range(3)])
    assert count_passes(load(tmp_path)) == {"m": (6, 6)}


def test_rows_with_one_shared_prompt_are_not_trials_of_one_task():
    table = pd.DataFrame({"prompt": "Which is in front?", "side": ["left", "right"] * 6, "correct": True})
    assert {"task_id": "prompt+side"} in get_suggested_mappings(table)


@pytest.mark.parametrize(
    ("key", "values", "is_relevant"),
    [("message_limit", (5, 50), True), ("token_limit_type", ("all", "output"), True), ("log_images", (1, 0), False)],
)
def test_inspect_config_splits_runs_unless_ignorable(tmp_path, key, values, is_relevant):
    for value in values:
        log = build_inspect_log([build_inspect_sample(1)], f"run-{value}")
        log["eval"]["config"] = {key: value, "limit": value, "epochs": value, "max_samples": value}
        write_file(tmp_path, f"{value}.json", log)
    expected = {f"toy/small ({key}={value})" if is_relevant else "toy/small" for value in values}
    assert set(count_passes(load(tmp_path))) == expected


@pytest.mark.parametrize("tool", ["harbor", "evalscope", "lm-eval", "tau2"])
def test_unlisted_tool_setting_splits_runs(tmp_path, tool):
    for run, depth in enumerate([1, 1, 2]):
        directory, time = tmp_path / str(run), f"2026-01-0{run + 1}T10-00-00.1"
        if tool == "harbor":
            config = {"agent": {"depth": depth}, "trial_name": str(run), "job_id": run}
            write_harbor_job(directory, [build_harbor_trial("t", job=str(run), config=config)])
        elif tool == "evalscope":
            write_evalscope_run(directory, [1], text="4" * (run + 1))
            write_file(directory, "configs/task_config.yaml", f"depth: {depth}\nwork_dir: {run}\nlimit: {run}")
        elif tool == "lm-eval":
            configs = {"t": {"depth": depth, "doc_to_text": f"<function format at 0x{run}>"}}
            write_file(
                directory, f"r_{time}.json", {"results": {}, "configs": configs, "n-shot": {}, "model_name": "m"}
            )
            write_file(
                directory, f"samples_t_{time}.jsonl", [{"doc_id": 0, "resps": [], "filtered_resps": [], "em": 1}]
            )
        else:
            info = {"agent_info": {"llm": "m"}, "environment_info": {"domain_name": "d"}, "depth": depth, "seed": run}
            simulation = {"id": str(run), "task_id": 1, "reward_info": {"reward": 1}}
            write_file(directory, "a.json", {"info": info, "simulations": [simulation]})
    counts = {name.partition(" (")[2]: count for name, count in count_passes(load(tmp_path)).items()}
    assert counts == {"depth=1)": (2, 2), "depth=2)": (1, 1)}


def test_lm_eval_samples_in_json_array_are_not_pooled_across_filters(tmp_path):
    samples = [{"doc_id": 0, "resps": [], "filtered_resps": [], "em": score} for score in (0, 1)]
    path = write_file(tmp_path, "m/samples_t_2026-01-01T10-00-00.1.jsonl", json.dumps(samples))
    assert count_passes(load(path, scorer="filter 2")) == {"m": (1, 1)}


def test_evalscope_primary_metric_decides_or_load_asks(tmp_path):
    scores = [{"score": {"value": {"precision": 1, "f1": f1}}} for f1 in (1, 0.4, 0.4, 0.4)]
    write_file(tmp_path, "reviews/m/ner_a.jsonl", [{"index": n, "sample_score": item} for n, item in enumerate(scores)])
    write_file(tmp_path, "reports/m/ner.json", {"primary_metric_identity": {"name": "f1"}})
    attempts = load(tmp_path, threshold=0.5)
    assert count_passes(attempts) == {"m": (1, 4)}
    assert "The scorer f1 decides" in format_notes(attempts)
    write_file(tmp_path, "reports/m/ner.json", {"primary_metric_identity": {"name": "corpus_f1"}})
    assert "Set `scorer`" in get_load_error(tmp_path, threshold=0.5)


@pytest.mark.parametrize(
    "fields",
    [
        {"tokens_prompt": 7, "tokens_completion": 5},
        {"num_input_tokens": 7, "generated_tokens": 5},
        {"inputTokenCount": 7, "outputTokenCount": 5},
        {"tokens": {"input": 7, "output": 5}},
        {"in_tok": 7, "completion_toks": 5},
        {"输入词元": 7, "输出词元数": 5},
    ],
)
def test_token_headers_are_recognised_in_any_word_order(tmp_path, fields):
    attempts = load(write_file(tmp_path, "a.jsonl", [ROW | fields]))
    assert list_rows(attempts, "input_tokens", "output_tokens") == [[7, 5]]
    assert "not used" not in format_notes(attempts)


@pytest.mark.parametrize(
    "header",
    ["context_tokens", "tokens", "usage.audio_tokens", "ctx_tok", "词元", "prompt_len", "timings.prompt_n", "n_prompt"],
)
def test_unused_token_column_is_reported_beside_used_ones(header):
    notes = format_notes(load(pd.DataFrame([ROW | {"output_tokens": 5, "max_tokens": 9, header: 3}])))
    assert f"{header} is not used" in notes and "max_tokens" not in notes


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({"tool_use_prompt_tokens": 150, "total_tokens": 430}, [350, 80]),
        ({"tool_use_prompt_tokens": 150, "total_tokens": 280}, [200, 80]),
        ({"prompt_tokens_details": {"cached_tokens": 150}, "total_tokens": 430}, [350, 80]),
        ({"cached_tokens": 150, "reasoning_tokens": 20, "total_tokens": 450}, [350, 100]),
    ],
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_tool_and_cached_tokens_are_counted_once(tmp_path, extra, expected, is_nested):
    usage = {"prompt_tokens": 200, "completion_tokens": 80} | extra
    attempts = load(write_file(tmp_path, "a.jsonl", [ROW | ({"usage": usage} if is_nested else usage)]))
    assert list_rows(attempts, "input_tokens", "output_tokens") == [expected]


@pytest.mark.parametrize("is_flattened", [False, True])
def test_service_tier_and_long_cache_writes_are_read_from_usage(is_flattened):
    usage = {"input_tokens": 1, "output_tokens": 2, "cache_creation_input_tokens": 90, "service_tier": "batch"}
    rows = [ROW | {"usage": usage | {"cache_creation": {"ephemeral_1h_input_tokens": 60}}}]
    attempts = load(pd.json_normalize(rows) if is_flattened else pd.DataFrame(rows))
    assert list_rows(attempts, "input_tokens", "cache_write_long_tokens", "service_tier") == [[91, 60, "batch"]]


def test_verdict_column_is_not_ignored_beside_replies():
    table = pd.DataFrame({"id": [1, 2], "response": ["5", "5"], "answer": ["5", "5"], "is_hard": [0, 1]})
    assert list(load(table.assign(if_right=[True, False]))["passed"]) == [True, False]
    for header in ("judged_ok", "urteil"):
        source = table.assign(**{header: [True, False]})
        results = [list(load(source, columns=columns)["passed"]) for columns in get_suggested_mappings(source)]
        assert results == [[True, False], [True, True]]


@pytest.mark.parametrize("values", [(0.02, 0.5), (0, 0), (1, 7), ("yes", "maybe")])
@pytest.mark.parametrize("header", ["spend", "weight"])
def test_column_that_cannot_be_verdict_is_not_suggested(header, values):
    table = pd.DataFrame({"model": "m", "id": [1, 2], header: values})
    assert get_suggested_mappings(table) == []
    assert f"'model', 'id', '{header}'" in get_load_error(table)
    assert get_suggested_mappings(table.assign(mark=["yes", "no"])) == [{"passed": "mark"}]


@pytest.mark.parametrize(("header", "expected_code"), [("Spend ($)", "USD"), ("spend_eur", "EUR")])
def test_spend_header_with_currency_is_read_as_cost(header, expected_code):
    attempts = load(pd.DataFrame([ROW | {header: 0.02}]))
    assert list(attempts["cost_usd"]) == [0.02]
    assert get_currency(attempts).code == expected_code
    assert list(load(pd.DataFrame([ROW | {header: 0.02, "cost": 0.01}]))["cost_usd"]) == [0.01]


@pytest.mark.parametrize(("header", "is_reported"), [("Spend per ticket", True), ("suspended", False)])
def test_unmapped_spend_header_is_reported(header, is_reported):
    assert (header in format_notes(load(pd.DataFrame([ROW | {header: 0.02}])))) == is_reported


def test_suggested_mapping_loads_file_without_any_known_header(tmp_path):
    rows = [
        f"{model},0.{task},q{task},{'correct' if model == 'a' else 'wrong'}" for model in "ab" for task in (1, 2, 3)
    ]
    path = write_file(tmp_path, "a.csv", "\n".join(["Modell,Dauer,Aufgabe,Urteil", *rows]))
    [columns] = get_suggested_mappings(path)
    assert count_passes(load(path, columns=columns)) == {"a": (3, 3), "b": (0, 3)}


def test_suggested_score_comes_with_threshold():
    table = pd.DataFrame({"id": [1, 2], "evaluation_score": [7, 10]})
    assert '-p columns "passed=evaluation_score" -p threshold 10' in get_load_error(table)


def test_nested_lists_of_attempts_are_read_and_not_pooled(tmp_path):
    runs = {name: {"details": [{"id": n, "correct": name == "vote"} for n in range(2)]} for name in ("greedy", "vote")}
    path = write_file(tmp_path, "a.json", {"notes": [{"text": "x"}], "runs": runs})
    counts = count_passes(load(path, columns=get_suggested_mappings(path)[0]))
    assert counts == {"runs.greedy.details": (0, 2), "runs.vote.details": (2, 2)}
    assert "keys are total" in get_load_error(write_file(tmp_path, "b.json", {"total": 2}))


def test_file_of_one_attempt_is_not_read_as_its_nested_steps(tmp_path):
    path = write_file(tmp_path, "a.json", ROW | {"trace": {"steps": [{"id": "call-1"}, {"id": "call-2"}]}})
    assert count_passes(load(path)) == {"m": (1, 1)}


@pytest.mark.parametrize("text", ["Some prose, with a comma.\nMore, and more, and more.\n", "a,b\n", "x,y\n0.5,0.7\n"])
def test_file_without_fitting_columns_gets_no_flag(tmp_path, text):
    error = get_load_error(write_file(tmp_path, "a.csv", text))
    assert "Its columns are" in error and "-p columns" not in error


def test_model_names_that_differ_in_case_or_width_are_not_separate_configs(tmp_path):
    attempts = load(pd.DataFrame({"model": ["Small", "small", "ｓｍａｌｌ.", "3.1", "3.10"], "id": 1, "correct": True}))
    assert count_passes(attempts) == {"Small": (3, 3), "3.1": (1, 1), "3.10": (1, 1)}
    assert "ｓｍａｌｌ" in format_notes(attempts)
    for index, model in enumerate(["Small", "small"]):
        write_file(tmp_path, f"{index}.jsonl", [ROW | {"model": model}])
    assert count_passes(load(tmp_path)) == {"Small": (2, 2)}


@pytest.mark.parametrize(
    ("attributes", "text", "code"),
    [
        ('o:value-type="currency" o:currency="CNY"', "", "CNY"),
        ('o:value-type="currency" o:currency="JPY"', "¥1", "JPY"),
        ('o:value-type="float"', "0.50元", "CNY"),
        ('o:value-type="float" t:style-name="cost"', "0.5", "CNY"),
        ('o:value-type="float"', "0.5", "USD"),
    ],
)
def test_open_document_format_sets_currency_of_its_column_only(tmp_path, attributes, text, code):
    def build_cell(attributes, text=""):
        return f"<t:table-cell {attributes}><x:p>{text}</x:p></t:table-cell>"

    header = "".join(
        build_cell(f'o:value-type="string" o:string-value="{name}"') for name in ("id", "pass", "cost", "x")
    )
    row = build_cell('o:value-type="float" o:value="1" t:number-columns-repeated="2"')
    row += build_cell(f'{attributes} o:value="0.5"', text)
    row += build_cell('o:value-type="currency" o:currency="EUR" o:value="9"')
    prefixes = {"o": "office", "t": "table", "x": "text", "s": "style", "n": "number"}
    namespaces = " ".join(
        f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in prefixes.items()
    )
    content = (
        f'<o:document-content {namespaces}><o:automatic-styles><s:style s:name="cost" s:data-style-name="yuan"/>'
        '<n:currency-style s:name="yuan"><n:currency-symbol>￥</n:currency-symbol></n:currency-style>'
        f'</o:automatic-styles><o:body><o:spreadsheet><t:table t:name="a"><t:table-row>{header}</t:table-row>'
        f"<t:table-row>{row}</t:table-row></t:table></o:spreadsheet></o:body></o:document-content>"
    )
    with ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", re.sub(r"\b([otxsn])(?=:[a-z]|=\"urn)", lambda match: prefixes[match[1]], content)
        )
    attempts = load(tmp_path / "a.ods")
    assert (list(attempts["cost_usd"]), get_currency(attempts).code) == ([0.5], code)


def test_json_readers_keep_trailing_zero_of_id_and_report_line(tmp_path):
    path = write_file(tmp_path, "a.json", '{"id": 3.10}')
    assert [str(read_json(path)["id"]), *(str(row["id"]) for row in read_json_lines(path))] == ["3.10", "3.10"]
    with pytest.raises(ValueError, match="line 3 is not UTF-8"):
        list(read_json_lines(write_file(tmp_path, "a.jsonl", b'{}\n\n{"a": "\xff"}\n')))


def test_integral_float_id_in_tool_log_has_no_decimal_point(tmp_path):
    log = build_inspect_log([build_inspect_sample(1.0), build_inspect_sample("2.0")])
    assert list(load(write_file(tmp_path, "a.json", log))["task_id"]) == ["1", "2.0"]


@pytest.mark.parametrize("header", ["run", "run_id", "job_id"])
@pytest.mark.parametrize("values", [("plain", "cot"), ("base_v2", "rag_v2"), ("0-shot", "5-shot"), ("基线", "检索")])
def test_id_column_with_different_words_is_not_pooled(header, values):
    table = pd.DataFrame(build_rows(header, values[0], True) + build_rows(header, values[1], False))
    assert sorted(count_passes(load(table, columns=get_suggested_mappings(table)[0])).values()) == [(0, 3), (3, 3)]


@pytest.mark.parametrize(
    "values",
    [(41, 42), ("m_run_1", "m_run_2"), ("9f3a", "beef"), ("x7k2p9qz", "m3n8r1tw"), ("20260101T1000Z", "20260102")],
)
def test_id_column_with_numbers_dates_or_hashes_is_read_as_trials(values):
    table = pd.DataFrame(build_rows("run_id", values[0], True) + build_rows("run_id", values[1], False))
    assert count_passes(load(table)) == {"m": (3, 6)}


def build_prompt_rows(header, instruction, passed):
    rows = []
    for task, question in enumerate(["Is the sky blue?", "Name a brief word.", "Add 2 and 3."]):
        messages = [{"role": "system", "content": instruction}, {"role": "user", "content": question}]
        messages.append({"content": f"Reply {task} {passed}", "role": "assistant"})
        prompts = {"messages": messages, "conversation": json.dumps(messages)}
        prompt = prompts.get(header, f"{instruction} {question} {instruction}")
        rows.append(ROW | {"id": task, header: prompt, "correct": passed})
    return rows


@pytest.mark.parametrize("header", ["prompt", "input", "messages", "conversation"])
def test_instructions_inside_prompts_are_not_pooled(tmp_path, header):
    first, second = build_prompt_rows(header, "Be brief.", True), build_prompt_rows(header, "Show the steps.", False)
    assert sorted(count_passes(load(pd.DataFrame(first + second))).values()) == [(0, 3), (3, 3)]
    assert count_passes(load(pd.DataFrame(first + build_prompt_rows(header, "Be brief.", False)))) == {"m": (3, 6)}
    write_file(tmp_path, "a.jsonl", first)
    directory = write_file(tmp_path, "b.jsonl", second).parent
    assert sorted(count_passes(load(directory)).values()) == [(0, 3), (3, 3)]
    for trials in ({}, {"trial": range(5)}):
        error = get_load_error(pd.DataFrame(first + second[:2]).assign(**trials))
        assert "`prompt_variant`" in error and "config=" not in error


def test_message_count_is_not_read_as_prompt():
    table = pd.DataFrame({"model": "m", "id": [1, 1, 2, 2], "correct": True, "messages": [3, 8, 5, 12]})
    assert count_passes(load(table)) == {"m": (4, 4)}


def test_suggested_task_id_has_more_values_than_suggested_config():
    table = pd.DataFrame({"sut_name": [*"aaabbb"], "Aufgabe": [*"xyzxyz"], "correct": True})
    assert get_suggested_mappings(table) == [{"task_id": "Aufgabe", "config": "sut_name"}]


@pytest.mark.parametrize(
    "columns",
    [
        {"id": [*range(6)] * 2, "truncated": [True, False] * 6},
        {"correct": True, "wall": range(900, 912), "topic": [*"xy"] * 6},
    ],
)
def test_reply_property_timing_or_topic_is_not_suggested(columns):
    assert get_suggested_mappings(pd.DataFrame({"model": [*"aaaaaabbbbbb"]} | columns)) == []


@pytest.mark.parametrize("header", ["case, ref", 'the "case"', "1) case", "$case"])
def test_suggested_flag_loads_header_with_punctuation(header):
    table = pd.DataFrame({"model": "m", header: ["x", "y"], "ok=1": [True, False]})
    *_, columns = shlex.split(re.search(r'-p columns ".*"', get_load_error(table))[0])
    assert "$" not in columns
    assert count_passes(load(table, columns=columns)) == {"m": (1, 2)}


@pytest.mark.parametrize("missing", [None, []])
def test_attempt_without_logged_prompt_is_read_as_trial(missing):
    rows = build_prompt_rows("messages", "Be brief.", True)
    assert count_passes(load(pd.DataFrame([*rows, rows[0] | {"messages": missing}]))) == {"m": (4, 4)}


def test_prompt_variants_are_crossed_with_other_settings():
    rows = build_prompt_rows("input", "", True) + build_prompt_rows("input", "Be brief.", False)
    table = pd.DataFrame([row | {"temperature": value} for value in (0, 1) for row in rows])
    assert sorted(count_passes(load(table)).values()) == [(0, 3), (0, 3), (3, 3), (3, 3)]
