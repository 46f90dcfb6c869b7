"""Map a plain table's headers to attempts columns. An ambiguity raises an error with the flag that resolves it."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ecet.attempts import schema
from ecet.attempts.config_names import is_setting_header
from ecet.attempts.currencies import CODES_BY_ALIAS
from ecet.attempts.readers.records import NoAttemptsError, ReadOptions
from ecet.attempts.readers.tabular import verdicts
from ecet.attempts.readers.tabular.verdicts import GRADING_COLUMNS, are_verdicts
from ecet.errors import EcetError, suggest_name
from ecet.files.cell_parsing import NULL_TEXTS, convert_to_text, is_blank, parse_score_cells
from ecet.files.headers import ExpectedColumns, describe_headers, normalize_header
from ecet.files.table_reader import DUPLICATE_HEADER_SUFFIX, RawTable
from ecet.localization.catalog import Message

type Ranks = dict[str, int]  # by header; the lowest rank is preferred

TIME_HEADERS = (
    *("latency", "duration", "elapsed", "elapsed_time", "time", "response_time", "total_time", "runtime", "wall_time"),
    *("耗时", "总耗时", "延迟", "用时", "时长", "响应时间", "响应耗时"),
)
COST_HEADERS = ("cost", "total_cost", "成本", "费用", "花费", "总成本", "总费用")


def _build_cost_aliases(*, is_usd: bool) -> str:
    currencies = [alias for alias, code in CODES_BY_ALIAS.items() if (code == "USD") == is_usd]
    return " ".join(f"{header}_{currency}" for header in COST_HEADERS for currency in currencies)


def _build_token_aliases(names: str) -> str:
    forms = ["{}_tokens", "{}_token", "tokens_{}", "{}_token_count", "{}_token数", "{}_token数量"]
    forms += ("{}_tok", "{}_toks", "tok_{}", "toks_{}", "{}_词元", "{}_词元数", "{}_词元数量")
    prefixed_forms = ("n_{}_tokens", "num_{}_tokens", "total_{}_tokens")
    return " ".join(form.format(name) for form in (*forms, *prefixed_forms) for name in names.split())


# Aliases are separated by spaces, and matching ignores case and punctuation. An alias's rank is its group's index.
_RANKED_ALIASES = {
    "config": [
        "configuration config_name 配置",
        "model model_name model_id model_name_or_path llm 模型 模型名称 模型名",
    ],
    "task_id": [
        "question_id problem_id item_id example_id instance_id case_id test_id test_case_id doc_id query_id qid "
        "unique_id 题号 题目编号 题目id 任务id 任务编号 问题id 问题编号 用例编号 用例id",
        "sample_id prompt_id custom_id 样本id 样本编号",
        "id uid 编号",
        "task task_name test_name test_case case instance item 任务 任务名称 用例",
        "idx index question_idx question_index question_no question_number problem_idx task_idx task_index no 序号",
        "question problem query 题目 问题",
        "prompt input 提示词",
    ],
    "passed": [
        "pass correct is_correct correctness is_passed is_pass solved is_solved resolved is_resolved pass_fail reward "
        "if_right is_right if_correct exact_match verdict 是否通过 通过 是否正确 正确 是否答对",
        "success is_success 是否成功",
        "score result acc accuracy 结果 得分 分数 评分",
    ],
    "cost_usd": [
        f"cost usd total_cost {_build_cost_aliases(is_usd=True)}",
        _build_cost_aliases(is_usd=False),
        " ".join(f"spend_{currency}" for currency in CODES_BY_ALIAS),
    ],
}

_ALIAS_TEXTS = {
    **{column: " ".join(groups) for column, groups in _RANKED_ALIASES.items()},
    "benchmark": "dataset dataset_name benchmark_name suite 基准 数据集",
    "kind": "task_kind 题型",
    "trial": "epoch run repeat repetition rep trial_id trial_index run_index 轮次 试次 第几次",
    "retry": "retry_index 重试序号",
    "input_tokens": _build_token_aliases("input prompt in 输入"),
    "output_tokens": _build_token_aliases("output completion out generated 输出"),
    "cache_read_tokens": _build_token_aliases("cache_read cached 缓存 缓存命中"),
    "cache_write_tokens": _build_token_aliases("cache_write cache_creation"),
    "cache_write_long_tokens": "usage.cache_creation.ephemeral_1h_input_tokens",
    "reasoning_tokens": _build_token_aliases("reasoning thinking thought 推理 思考") + " thoughts_tokens",
    "service_tier": "usage.service_tier",
    "latency_s": " ".join(f"{time}_{unit}" for time in TIME_HEADERS for unit in ("s", "sec", "secs", "seconds", "秒"))
    + " seconds",
    "latency_ms": " ".join(f"{time}_{unit}" for time in TIME_HEADERS for unit in ("ms", "毫秒")),
    "first_token_s": "ttft_s",
    "first_token_ms": "ttft_ms",
    "calls": "api_calls num_calls n_calls 调用次数",
    "output_chars": "输出字数 输出字符数",
}

ALIASES = {
    name: _ALIAS_TEXTS.get(name, "").split()
    for name in (*schema.KEY, *schema.FLAGS, *schema.TEXTS, *schema.MEASURES, *_ALIAS_TEXTS)
}
ATTEMPT_COLUMNS = ExpectedColumns(ALIASES)
# These are never interpreted as a verdict or a setting.
PASSTHROUGH_COLUMNS = (*schema.GRADES, *schema.SERVING)

# If the table lacks one of these columns, an unmapped header that matches the pattern is reported in a note.
_MEASURE_PATTERNS = {
    "latency_s": "latency|duration|elapsed|(?<!date)(?<!start)(?<!end)time(?!stamp|out)|sec(ond)?s?$"
    "|耗时|延迟|用时|时长|应时间|秒",
    "cost_usd": "cost|^price|(?<!su)spend|成本|费用|花费",
}
_TOKEN_COUNT_HEADER = re.compile("^(?!.*(max|tokens?per|pertoken|first|budget|limit|pct|ratio$|judge|grader)).*token")
_TOKEN_ABBREVIATION = re.compile(r"(?i)(?<![a-z])n?toks?(?![a-z]|/)|词元")
# These may count tokens, characters or only the uncached tokens.
_LENGTH_HEADER = re.compile(
    "(^n|^num)(prompt|input|output|completion|generated|predicted)$"
    "|^(?!.*max).*(prompt|input|output|completion|response|gen|generated|predicted)(len|length|n)$"
)
# Headers that are suggested first for a missing column.
_VERDICT_HEADER = re.compile("correct|right|pass|match|solved|judg|grade|verdict|succe|accept|ok$|正确|通过|判|对错")
_SCORE_HEADER = re.compile("score|rating|stars|reward|f1$|得分|评分")
_TASK_HEADER = re.compile("task|question|problem|case|item")
_ID_HEADER = re.compile(f"^(?!.*(model|llm|agent)).*(id|name|number|key|ref|号)$|{_TASK_HEADER.pattern}")
# Text that a shell's double quotes and `parse_mapping` both leave unchanged.
_SHELL_SAFE_HEADER = re.compile(r'(?:[^,"`\\!$()]|\([^"`\\!$()]*\$?\))*')
# A column with such a header describes the task or the reply, even if its values are from 0 to 1.
PROPERTY_HEADER = re.compile(
    "^(is|has|was|use|need|require|是否)|(ed|ok|valid|error|match|hard|label|answer)$|^(f1|em|bleu|rouge.*|precision|recall|conf.*)$"
    "|cost|price|spend|token|latency|time|difficulty|temperature|成本|费用|耗时|时间"
)
_ROUTING_COLUMNS = (*schema.ROUTING, "confidence")
_MAPPABLE_COLUMNS = (*ALIASES, *_ROUTING_COLUMNS, "score", "output", "reference", "finish_reason", "usage", "error")
_ROLE_COLUMNS = ("task_id", "passed", "config")
_SCORE_HEADERS = ("score", "得分", "分数", "评分")
_STATUS_TEXTS = ("success", "ok", "成功")
_RANK_BY_ALIAS = {
    normalize_header(alias): rank
    for groups in _RANKED_ALIASES.values()
    for rank, aliases in enumerate(groups)
    for alias in aliases.split()
}
_SUCCESS_RANK, _QUESTION_RANK = _RANK_BY_ALIAS["success"], _RANK_BY_ALIAS["question"]
_NESTED_RANK_OFFSET = 10  # for a field of an object, such as `metadata.model`
_MIN_ROWS_TO_EXPECT_FAILURE = 10
_SAMPLE_ROW_COUNT = 10_000


def build_expected_columns(options: ReadOptions) -> ExpectedColumns:
    """Return the columns that identify a file's header row, including the headers named in `options`."""
    explicit = {
        column: [*ALIASES.get(column, ()), header, *header.split("+")]
        for column, header in _get_explicit_headers(options).items()
    }
    return ExpectedColumns(ALIASES | explicit, distinctive=("task_id", "passed"))


def _get_explicit_headers(options: ReadOptions) -> dict[str, str]:
    for name in options.columns.keys() - set(_MAPPABLE_COLUMNS):
        raise EcetError(Message("readers.unknown_column", name=name, suggestion=suggest_name(name, _MAPPABLE_COLUMNS)))
    return options.columns | ({"passed": options.scorer} if options.scorer else {})


def format_columns_flag(options: ReadOptions, **headers: str) -> str:
    """Return the command-line flag for `options.columns` extended with `headers`."""
    pairs = [
        f"{column}={text if _SHELL_SAFE_HEADER.fullmatch(text) else '+'.join(map(normalize_header, text.split('+')))}"
        for column, text in (options.columns | headers).items()
    ]
    return f'-p columns "{",".join(pairs)}"'


def rank_headers(headers: list[str]) -> dict[str, Ranks]:
    """Return the candidate headers of each column, in rank order. A column's exact name has rank -1."""
    candidates = defaultdict(list)
    for header in headers:
        name = header.replace(DUPLICATE_HEADER_SUFFIX, "")
        if column := ATTEMPT_COLUMNS.find_column(name):
            is_exact = normalize_header(name) == normalize_header(column)
            candidates[column].append((-1 if is_exact else _RANK_BY_ALIAS.get(normalize_header(name), 0), header))
            continue
        field = name.rpartition(".")[2]
        column, rank = ATTEMPT_COLUMNS.find_column(field), _RANK_BY_ALIAS.get(normalize_header(field), 0)
        # A nested field can be the judge's model, or the status of a request.
        unrelated = "judge|grade|scor|eval" if column == "config" else "response|request|call"
        is_unrelated = re.search(unrelated, name.lower())
        if (column in ("config", "passed") and not is_unrelated) or (column == "task_id" and rank == 0):
            candidates[column].append((_NESTED_RANK_OFFSET + rank, header))
    return {column: {header: rank for rank, header in sorted(pairs)} for column, pairs in candidates.items()}


def map_columns(table: RawTable, options: ReadOptions, *, is_native: bool) -> RawTable:
    """Return `table` with attempts column names. Aliases are not applied to a native table."""
    mapping = {column: _resolve_header(text, table) for column, text in _get_explicit_headers(options).items()}
    used_headers = {*mapping.values(), *(part for text in mapping.values() for part in text.split("+"))}
    headers = [header for header in table.frame if header not in used_headers]
    if is_native:
        return table.rename_columns({name: name for name in headers if name in ALIASES} | mapping)
    candidates = {column: ranks for column, ranks in rank_headers(headers).items() if column not in mapping}
    for column in options.labels.keys() & candidates.keys():  # a label takes precedence over aliases
        candidates[column] = {header: rank for header, rank in candidates[column].items() if rank < 0}
    verdict_ranks, id_ranks = candidates.pop("passed", {}), candidates.pop("task_id", {})
    missing = [] if id_ranks or "task_id" in mapping else ["task_id"]
    if not (verdict_ranks or "passed" in mapping or _should_grade(table, [*headers, *mapping], options)):
        missing.append("passed")
    if missing:
        unmapped = [header for header in headers if not ATTEMPT_COLUMNS.find_column(header)]
        config_header = mapping.get("config") or next(iter(candidates.get("config", ())), None)
        raise _build_missing_error(table, unmapped, options, missing, config_header)
    mapping |= {column: _choose_header(column, ranks, table, options) for column, ranks in candidates.items() if ranks}
    if id_ranks:
        mapping["task_id"] = _choose_task_id_header(id_ranks, mapping.get("config"), table, options)
    if verdict_ranks and (verdict_header := _choose_verdict_header(verdict_ranks, table, options)):
        mapping["passed"] = verdict_header
    for header in verdict_ranks:
        if normalize_header(header.rpartition(".")[2]) in _SCORE_HEADERS and header != mapping.get("passed"):
            mapping.setdefault("score", header)
    for header in headers:
        if (name := normalize_header(header)) in _ROUTING_COLUMNS and name not in headers:
            mapping.setdefault(name, header)
    return table.rename_columns(mapping)


def report_unused_measures(frame: pd.DataFrame) -> Iterator[Message]:
    """Yield notes on the unmapped headers that resemble a missing measure, or any token count."""
    has_split = "input_tokens" in frame and "output_tokens" in frame  # a total or a length is then redundant
    for header in frame.columns.difference(list(ALIASES), sort=False):
        name = normalize_header(header)
        for column, pattern in _MEASURE_PATTERNS.items():
            if column not in frame and re.search(pattern, name):
                yield Message(f"data.unclear.{column}", header=header)
        is_count = _TOKEN_COUNT_HEADER.search(normalize_header(_TOKEN_ABBREVIATION.sub("tokens", header)))
        is_redundant = has_split and (not is_count or name.endswith("totaltokens"))
        if (is_count or _LENGTH_HEADER.search(name)) and not is_redundant and _has_scores(frame[header]):
            yield Message("data.unclear.tokens", header=header)


def _resolve_header(text: str, table: RawTable) -> str:
    """Return the header that `text` names. For "a+b", add a column that concatenates those columns."""
    frame = table.frame
    if text in frame:
        return text
    for header in frame:
        if normalize_header(header) == normalize_header(text):
            return header
    if "+" in text:
        headers = [_resolve_header(part.strip(), table) for part in text.split("+")]
        first, *others = (convert_to_text(frame[header]).fillna("") for header in headers)
        frame[text] = first.str.cat(others, sep=" / ").str.strip(" /")
        return text
    is_log = len(rank_headers(list(frame)).keys() & _ROLE_COLUMNS) > 1
    reason = Message("readers.no_header", file=table.location.name, header=text, headers=describe_headers(list(frame)))
    raise EcetError(reason) if is_log else NoAttemptsError(reason)


def _list_verdict_headers(frame: pd.DataFrame, headers: list[str]) -> list[str]:
    """Return the `headers` of Boolean columns, and of numeric ones named like a score, the likeliest verdict first."""
    ranks = {}
    for header in headers:
        name = normalize_header(header)
        scores = parse_score_cells(frame[header][~verdicts.match_texts(frame[header], NULL_TEXTS)])
        is_measure = re.search("|".join([*_MEASURE_PATTERNS.values(), "token"]), name)
        if not len(scores) or is_measure or is_setting_header(header) or GRADING_COLUMNS.find_column(header):
            continue
        is_named = _VERDICT_HEADER.search(name)
        is_property = PROPERTY_HEADER.search(name) and not name.endswith("label")
        if np.isin(scores, (0, 1)).all() and (is_named or (scores.any() and not is_property)):
            ranks[header] = 0 if is_named else 2
        elif np.isfinite(scores).all() and _SCORE_HEADER.search(name):
            ranks[header] = 1
    return sorted(ranks, key=ranks.__getitem__)


def _should_grade(table: RawTable, headers: list[str], options: ReadOptions) -> bool:
    """Return whether there are replies and references. Raise if another column may already hold their verdicts."""
    grading_headers = verdicts.find_grading_headers(headers, table.location)
    if grading_headers and options.columns.keys().isdisjoint(("output", "reference")):
        frame = table.frame.head(_SAMPLE_ROW_COUNT)
        for header in _list_verdict_headers(frame, [name for name in headers if name in frame and name not in ALIASES]):
            name, is_mixed = normalize_header(header), set(parse_score_cells(frame[header])) >= {0, 1}
            if _VERDICT_HEADER.search(name) or (is_mixed and not PROPERTY_HEADER.search(name)):
                raise _build_role_error("grading", header, table, options, reference=grading_headers[1])
    return bool(grading_headers)


def _build_role_error(role: str, header: str, table: RawTable, options: ReadOptions, **alternative: str) -> EcetError:
    """Build the error for a `header` that is either the verdict, or has `role` under the mapping `alternative`."""
    flag, other_flag = format_columns_flag(options, passed=header), format_columns_flag(options, **alternative)
    values = {"file": table.location.name, "header": header, "headers": describe_headers(list(table.frame))}
    return EcetError(Message(f"readers.verdict_or_{role}", flag=flag, other_flag=other_flag, **values))


def _infer_key_headers(frame: pd.DataFrame, headers: list[str], config_header: str | None) -> dict[str, str]:
    """Return a header whose values can be task ids and, if they repeat, one for the config that tells them apart."""
    texts = frame[headers].apply(convert_to_text).dropna(axis="columns")
    is_unfit = re.compile("token|cost|spend|latency|time|elapsed|(^|_)ms$|answer|output|response|^pred").search
    headers = [
        header
        for header in texts
        if not (is_unfit(header.lower()) or GRADING_COLUMNS.find_column(header))
        and not texts[header].str.match(r"[\[{]|\d+[.,]\d+$").any()
        and texts[header].nunique() >= min(len(frame), 2)
        and (config_header is None or _can_identify_tasks(texts[header], convert_to_text(frame[config_header])))
    ]
    if not headers:
        return {}
    id_header = max(headers, key=lambda name: (bool(_ID_HEADER.search(name.lower())), texts[name].nunique()))
    configs = [] if config_header or texts[id_header].is_unique else [name for name in headers if name != id_header]
    configs = [name for name in configs if not texts.duplicated([id_header, name]).any() and not texts[name].is_unique]
    pair = [id_header, *sorted(configs, key=texts.nunique().get)[:1]]
    pair.sort(key=lambda name: (not _TASK_HEADER.search(name.lower()), -texts[name].nunique()))
    return dict(zip(("task_id", "config"), pair, strict=False))


def _can_identify_tasks(texts: pd.Series, configs: pd.Series) -> bool:
    """Return whether `texts` repeat across `configs` and, without a header like an id, imply more tasks than trials."""
    counts = texts.groupby([configs, texts]).size()
    is_shared = configs.nunique() < 2 or len(counts) >= 1.1 * texts.nunique()
    return is_shared and bool(_ID_HEADER.search(str(texts.name).lower()) or texts.nunique() >= counts.median())


def _build_missing_error(
    table: RawTable, unmapped: list[str], options: ReadOptions, missing: list[str], config_header: str | None
) -> EcetError:
    """Build the error for missing required columns. It suggests a flag only if some column fits each of them."""
    frame, file_name = table.frame.head(_SAMPLE_ROW_COUNT), table.location.name
    if any(re.match(r"\[.+\] \S|Grader Reason$", header) for header in frame):
        return NoAttemptsError(Message("readers.promptfoo_csv", file=file_name))
    verdict_headers = _list_verdict_headers(frame, unmapped)
    others = [header for header in unmapped if header not in verdict_headers]
    guesses = _infer_key_headers(frame, others, config_header) if "task_id" in missing else {}
    threshold_flag = ""
    if "passed" in missing and verdict_headers:
        guesses["passed"] = verdict_headers[0]
        scores = np.nan_to_num(parse_score_cells(frame[verdict_headers[0]]))
        if options.threshold is None and not np.isin(scores, (0, 1)).all():
            threshold_flag = f" -p threshold {np.ceil(scores.max()):g}"
    advice = Message("readers.advice.flag", flag=format_columns_flag(options, **guesses) + threshold_flag)
    advice = next((Message(f"readers.advice.{name}") for name in missing if name not in guesses), advice)
    role = Message(f"readers.role.{missing[0] if len(missing) == 1 else 'both'}")
    headers = describe_headers(list(frame))
    reason = Message("readers.missing_role", file=file_name, role=role, headers=headers, advice=advice)
    # A table with a config and only one missing column is a defective log, which a directory load must not skip.
    return EcetError(reason) if config_header and len(missing) == 1 else NoAttemptsError(reason)


def _choose_header(column: str, ranks: Ranks, table: RawTable, options: ReadOptions) -> str:
    """Return the header with the lowest rank. Raise if there is a tie."""
    best, *ties = (header for header, rank in ranks.items() if rank == min(ranks.values()))
    if ties:
        raise _build_ambiguity_error(column, best, ties[0], table, options)
    return best


def _build_ambiguity_error(column: str, first: str, second: str, table: RawTable, options: ReadOptions) -> EcetError:
    role = Message(f"readers.role.{column}") if column in _ROLE_COLUMNS else f"`{column}`"
    flag = format_columns_flag(options, **{column: first})
    return EcetError(Message("readers.ambiguous", file=table.location.name, a=first, b=second, role=role, flag=flag))


def _choose_task_id_header(ranks: Ranks, config_header: str | None, table: RawTable, options: ReadOptions) -> str:
    """Choose the task id. A generic `id` that is unique may be a row number, if another candidate has repeats."""
    frame, best = table.frame, _choose_header("task_id", ranks, table, options)
    if len(ranks) == 1 or ranks[best] < 1 or not convert_to_text(frame[best]).is_unique:
        return best
    for header in list(ranks)[1:]:
        if convert_to_text(frame[header]).nunique() * 1.5 <= len(frame):
            if ranks[header] == _QUESTION_RANK:
                return header
            if config_header and convert_to_text(frame[config_header]).nunique() > 1:
                raise _build_ambiguity_error("task_id", header, best, table, options)
    return best


def _choose_verdict_header(ranks: Ranks, table: RawTable, options: ReadOptions) -> str | None:
    """Return the header of the verdicts, or None if the replies must be graded."""
    frame = table.frame
    # A `result` column without scores is usually the reply.
    ranks = {name: rank for name, rank in ranks.items() if rank < _SUCCESS_RANK or _has_scores(frame[name])} or ranks
    best = _choose_header("passed", ranks, table, options)
    _reject_boolean_answers(best, table, options)
    rank = max(ranks[best], 0) % _NESTED_RANK_OFFSET
    if rank == _SUCCESS_RANK or (rank > _SUCCESS_RANK and verdicts.match_texts(frame[best], _STATUS_TEXTS).any()):
        return _resolve_status_column(best, {name: ranks[name] for name in ranks if name != best}, table, options)
    return best


def _has_scores(cells: pd.Series) -> bool:
    return bool(np.isfinite(parse_score_cells(cells[~is_blank(cells)])).any())


def _reject_boolean_answers(header: str, table: RawTable, options: ReadOptions) -> None:
    """Raise if `header` could be the missing reference of Boolean replies, or the missing reply to such references."""
    role = {"correct": "reference", "result": "output", "结果": "output"}.get(normalize_header(header))
    headers = {GRADING_COLUMNS.find_column(name): name for name in table.frame}
    counterpart = headers.get("output" if role == "reference" else "reference")
    if role and counterpart and headers.keys().isdisjoint((role, "answer")) and are_verdicts(table.frame[counterpart]):
        raise _build_role_error(role, header, table, options, **{role: header})


def _resolve_status_column(header: str, alternatives: Ranks, table: RawTable, options: ReadOptions) -> str | None:
    """Choose the verdict header when the best one, such as `success`, could be only the status of the call."""
    frame, succeeded = table.frame, parse_score_cells(table.frame[header]) == 1
    contradicting = [name for name in alternatives if (parse_score_cells(frame[name])[succeeded] == 0).any()]
    alternative = next(iter(alternatives), None)
    is_unscored = is_blank(frame[alternative]) if alternative else False
    if (succeeded | is_unscored | verdicts.find_error_rows(frame)).all():
        has_error_column = verdicts.find_cells(frame, verdicts.ERROR_HEADERS) is not None
        if alternative in contradicting:
            if not has_error_column:
                frame["error"] = ~succeeded
            return _choose_header("passed", alternatives, table, options)
        if not alternative and verdicts.find_grading_headers(list(frame), table.location):
            return None
        has_replies = "output" in map(GRADING_COLUMNS.find_column, frame)
        if has_error_column or has_replies or not succeeded.all() or len(frame) >= _MIN_ROWS_TO_EXPECT_FAILURE:
            others = [*alternatives, *_list_verdict_headers(frame, list(frame.columns.drop(header))), "HEADER"]
            raise _build_role_error("status", header, table, options, passed=others[0])
    if contradicting:
        raise _build_ambiguity_error("passed", contradicting[0], header, table, options)
    return header
