"""Classify the rows that share a config and a task as trials, retries, different configs or different tasks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ecet.attempts import config_names
from ecet.attempts.config_names import Settings, is_group_header, is_setting_header, normalize_setting_value
from ecet.attempts.readers.records import ReadOptions
from ecet.attempts.readers.tabular import prompts
from ecet.attempts.readers.tabular.column_mapping import ALIASES, PASSTHROUGH_COLUMNS, format_columns_flag
from ecet.attempts.validation import decode_texts, is_numbered
from ecet.errors import EcetError
from ecet.files.cell_parsing import convert_to_text, encode_unique_texts, parse_score_cells
from ecet.files.headers import normalize_header
from ecet.files.table_reader import RawTable
from ecet.localization.catalog import Message

type Candidates = dict[str, np.ndarray]  # by header: a mask of the rows whose file has that column

# Such an id may vary among trials in its numbers, dates and hashes, but not in its words.
_TRIAL_ID_HEADER = re.compile(
    "(trial|epoch|repeat|repetition|replicate|replica|rollout|attempt|sample|iter|iteration|round|run|rep|gen)"
    "(id|no|num|number|idx|index|name)?|pass(no|num|number)"
    "|(batch|job|eval|request|response|completion|session|generation)(id|idx|index)|(第几|重复|运行|试)?[轮次]+(序号)?"
)
_HASH_OR_NUMBER = re.compile(
    r"(?a)\b(?:[\da-f]{3,}|\w*\d[a-z]+\d\w*|\w{20,})\b|\d+[tz]?\b|\d+|[一二三四五六七八九十]+(?=[轮次])"
)
# The only other headers that may vary regularly among trials. Any other could be a setting.
_PER_TRIAL_HEADER = re.compile(
    ".*(seed|randomstate|fingerprint|timestamp|edat|日期)|(max|num|n)?retr(y|ies)(count)?|(开始|结束)?时间|.*尝试"
    "|date|time|(raw|model)?(output|response|reply|answer|pred(iction)?|completion)|confidence|cachehit"
    "|(error|failure)(message|type|mode)?|(finish|stop|failure)reason"
    "|generation(no|num|number)?|status|score|correct|success|result|(total)?tokens|cost|latency|回答|输出|结果|错误"
)
# Columns of the attempts table that may define a config (a thinking budget) or a task (ids restart in each segment).
_CANDIDATE_COLUMNS = ("reasoning_tokens", "calls", "service_tier", "segment")
_ATTEMPT_NUMBER_HEADER = re.compile("(attempt|try|retry)(id|no|num|number|idx|index|count)?|.*(尝试|重试).*")
_MIN_RETRY_EVIDENCE = 3  # trials with a retry, and trials that pass at once
_MIN_DESIGN_SHARE = 0.9
_MAX_DISPERSION = 0.5  # the variance of a level's count per task, divided by the binomial variance
_MAX_BALANCED_DISPERSION = 0.1  # if all tasks have the same row count
_MIN_ORDER_CHI_SQUARE = 8  # of the sign test: a random order exceeds it in 0.5% of tables
_MIN_ROWS_OF_SINGLE_TASK = 10
_FREE_TEXT_LENGTH = 60
_MAX_LEVEL_COUNT = 1000


class _Variation(NamedTuple):
    """A column that varies among one config's rows for the same task."""

    header: str
    config: str
    is_designed: bool  # the experimenter chose the values, as opposed to the attempts producing them


def infer_retries(table: RawTable) -> None:
    """Convert a column such as `attempt` to `retry` in place, if each task's attempts stop at the first pass."""
    frame = table.frame
    header = next((name for name in frame if _ATTEMPT_NUMBER_HEADER.fullmatch(normalize_header(name))), None)
    if header is None or "retry" in frame or not is_numbered(frame[header]):
        return
    rows = _encode_first_attempts(frame, "trial").assign(number=pd.to_numeric(frame[header]).to_numpy())
    numbers, passed = rows.groupby("key")["number"], parse_score_cells(frame["passed"]) == 1
    retries, is_last = numbers.rank(method="first") - 1, rows["number"] == numbers.transform("max")
    has_evidence = min((retries == 1).sum(), (passed & (retries == 0)).sum()) >= _MIN_RETRY_EVIDENCE
    if has_evidence and not (passed & ~is_last).any() and not rows.duplicated(["key", "number"]).any():
        frame["retry"], table.renamed[header] = retries.to_numpy(int), "retry"
        del frame[header]
        frame["trial"] = frame.get("trial", 1)


def split_table_rows(table: RawTable, options: ReadOptions) -> list[Message]:
    """Apply `split_rows` to one file's table in place. Return notes."""
    frame = table.frame
    has_trial_labels = "trial" in frame and not is_numbered(frame["trial"])
    if has_trial_labels and "trial" not in options.columns and table.location.headers.get("trial", "trial") != "trial":
        frame[table.location.headers["trial"]] = frame["trial"]  # labels such as "baseline" may name configs
    candidates = dict.fromkeys(list_candidate_headers(frame, options), np.ones(len(frame), bool))
    notes = split_rows(table, candidates, options)
    if "trial" in options.columns and "retry" not in frame and (has_trial_labels or _has_duplicate_trials(frame)):
        del frame["trial"]  # the user declared these rows to be trials, so they are renumbered
    return notes


def list_candidate_headers(frame: pd.DataFrame, options: ReadOptions) -> list[str]:
    """Return the headers that could define a config or a task: all but those known to vary among trials."""
    excluded = {*ALIASES, *PASSTHROUGH_COLUMNS} - {*_CANDIDATE_COLUMNS}
    declared = options.columns.get("trial", "")
    trial_headers = set(map(normalize_header, [declared, *declared.split("+")]))
    headers = [header for header in frame if header not in excluded and normalize_header(header) not in trial_headers]
    return [header for header in headers if not _PER_TRIAL_HEADER.fullmatch(_get_field_name(header))]


def _get_field_name(header: str) -> str:
    return normalize_header(header.rpartition(".")[2]).removesuffix("other")


def split_rows(table: RawTable, candidates: Candidates, options: ReadOptions) -> list[Message]:
    """Add varying groups to `task_id`, and varying settings and instructions to `config`, in place. Return notes.

    A column needs both a recognised header and designed values; with only one of them, an error asks the user.
    """
    frame, notes = table.frame, _normalize_names(table.frame)
    variations = _find_variations(frame, {name: mask for name, mask in candidates.items() if is_group_header(name)})
    if groups := list(dict.fromkeys(variation.header for variation in variations if variation.is_designed)):
        for header in groups:
            task_ids = convert_to_text(frame["task_id"])
            frame["task_id"] = (convert_to_text(frame[header]).str.strip() + "/" + task_ids).fillna(task_ids)
        notes.append(Message("data.groups", headers=groups))
    variations = _find_variations(frame, {name: mask for name, mask in candidates.items() if is_setting_header(name)})
    headers = _add_settings_to_configs(frame, [variation for variation in variations if variation.is_designed])
    prompt_candidates = {name: mask for name, mask in candidates.items() if prompts.is_prompt_column(frame[name])}
    if headers := headers + _add_instructions_to_configs(frame, prompt_candidates):
        notes.append(Message("data.variants", headers=list(dict.fromkeys(headers))))
    for header, _, is_designed in _find_variations(frame, candidates):
        # Numbered trials can differ in the model that a router chose, or in a category of failure.
        is_observable = is_group_header(header) or _get_field_name(header).startswith("model")
        is_recognized = is_group_header(header) or is_setting_header(header) or header in prompt_candidates
        is_exempt = is_observable and "trial" in frame and not _has_duplicate_trials(frame)
        if is_designed or (is_recognized and not is_exempt):
            raise _build_variation_error(header, table, options)
    return notes


def _normalize_names(frame: pd.DataFrame) -> list[Message]:
    """Give each config and benchmark its first spelling, in place. Return a note that lists the other spellings."""
    spellings = set()
    for column in frame.columns.intersection(["config", "benchmark"]):
        names = config_names.unify_spellings(frame[column], config_names.normalize_config_name)
        spellings |= {*encode_unique_texts(frame[column])[1]} - {*names.unique()}
        frame[column] = names.replace("", None)
    return [Message("data.spellings", names=sorted(spellings))] if spellings else []


def _add_settings_to_configs(frame: pd.DataFrame, variations: list[_Variation]) -> list[str]:
    """Rename each config in place to include the settings that vary for it. Return their headers."""
    if headers := list(dict.fromkeys(variation.header for variation in variations)):
        columns = [frame["config"], *(config_names.unify_spellings(frame[name]) for name in headers)]
        codes, combinations = pd.MultiIndex.from_arrays(columns).factorize()
        runs = [(config, zip(headers, texts, strict=True)) for config, *texts in combinations]
        names = config_names.build_config_names(
            (config, {name: text for name, text in pairs if text and (name, config, True) in variations})
            for config, pairs in runs
        )
        frame["config"] = decode_texts(names, codes)
    return headers


def _add_instructions_to_configs(frame: pd.DataFrame, candidates: Candidates) -> list[str]:
    """Add to `config`, in place, the instructions that vary identically in the prompts of every task."""
    headers = []
    for header, config, _ in _find_variations(frame, candidates):
        mask = (frame["config"] == config).to_numpy()
        keys = _encode_first_attempts(frame[mask])["key"]
        # A retry's prompt includes feedback, so a config with retries is not split.
        if len(keys) == mask.sum() and (variants := prompts.extract_variants(frame[header][mask], keys)):
            runs = ((config, {header: text} if text else {}) for text in variants)
            frame.loc[mask, "config"] = config_names.build_config_names(runs)
            headers.append(header)
    return headers


def _build_variation_error(column: str, table: RawTable, options: ReadOptions) -> EcetError:
    header, flags = table.location.headers.get(column, column), {}
    for key_column in ("config", "task_id", "trial"):
        key_header = table.location.headers.get(key_column)
        combined = f"{key_header}+{header}" if key_header and key_header != header else header
        flags[key_column] = format_columns_flag(options, **{key_column: combined})
    texts = encode_unique_texts(table.frame[column])[1]
    # If the prompts include the task, the `config` flag would create a config per task.
    has_tasks = prompts.is_prompt_column(table.frame[column]) and len(texts) > table.frame["task_id"].nunique() > 1
    key, values = "prompt_variation" if has_tasks else "variation", ", ".join(repr(text[:30]) for text in texts[:3])
    return EcetError(Message(f"readers.{key}", file=table.location.name, header=header, values=values, **flags))


def _has_duplicate_trials(frame: pd.DataFrame) -> bool:
    return bool(_encode_first_attempts(frame, "trial")["key"].duplicated().any())


def _encode_first_attempts(frame: pd.DataFrame, *extra_keys: str) -> pd.DataFrame:
    """Return, by row position, each first attempt's `config` and a `key` code for its config, task and `extra_keys`."""
    names = [name for name in ("config", "benchmark", "task_id", *extra_keys) if name in frame]
    codes = pd.DataFrame({name: encode_unique_texts(frame[name])[0] for name in names})
    keys = codes.groupby(names, sort=False).ngroup()
    rows = pd.DataFrame({"key": keys, "config": convert_to_text(frame["config"]).array})
    return rows[~(parse_score_cells(frame["retry"]) > 0)] if "retry" in frame else rows


def _find_variations(frame: pd.DataFrame, candidates: Candidates) -> Iterator[_Variation]:
    """Yield each column and config where the rows of a task differ."""
    if not candidates:
        return
    attempts = _encode_first_attempts(frame)
    attempts = attempts[attempts["key"].duplicated(keep=False)]
    for header, mask in candidates.items() if len(attempts) else ():
        levels = np.where(mask, _encode_levels(frame[header]), -1)
        rows = attempts.assign(level=levels[attempts.index]).query("level >= 0")
        tasks = rows.groupby(["config", "key"])["level"].agg(["first", "last", "nunique", "size"])
        # If the order of a task's trials is random, its first level is the higher as often as its last.
        signs = np.sign(tasks["last"] - tasks["first"])
        is_ordered = signs.sum() ** 2 >= signs.abs().sum() * max(_MIN_ORDER_CHI_SQUARE, signs.abs().sum() / 4) > 0
        varying_configs = tasks.index[tasks["nunique"] > 1].unique("config")
        for config, config_rows in rows[rows["config"].isin(varying_configs)].groupby("config"):
            yield _Variation(header, str(config), _is_designed(header, config_rows, tasks.loc[config], is_ordered))


def _encode_levels(cells: pd.Series) -> np.ndarray:
    """Return a code per distinct value of `cells`, or -1 where a value cannot indicate a setting."""
    header, is_prompt = str(cells.name), prompts.is_prompt_column(cells)
    codes, texts = encode_unique_texts(cells.map(prompts.extract_prompt) if is_prompt else cells)
    is_long_or_diverse = len(texts) > _MAX_LEVEL_COUNT or texts.str.len().mean() > _FREE_TEXT_LENGTH
    is_free_text = len(texts) > len(cells) / 2 and is_long_or_diverse
    is_timestamp = not is_setting_header(header) and texts.str.match(r"\d{4}[-/]\d\d?[-/]\d|$").all()
    if (is_free_text and not is_prompt) or is_timestamp:
        return np.full(len(cells), -1)
    if is_prompt and not is_setting_header(header):
        texts = texts.replace("", None)  # a failed attempt may have logged no prompt
    normalize = _extract_id_words if _TRIAL_ID_HEADER.fullmatch(_get_field_name(header)) else normalize_setting_value
    return pd.factorize(texts if is_free_text else texts.map(normalize, na_action="ignore"), sort=True)[0][codes]


def _extract_id_words(text: str) -> str:
    """Return `text` without hashes and numbers, unless the number is the value of a setting, as in "5-shot"."""
    words = normalize_header(_HASH_OR_NUMBER.sub("", text.lower().replace("_", " ")))
    return text if is_setting_header(words) and not re.search(r"\d{4}", text) else words


def _is_designed(header: str, rows: pd.DataFrame, tasks: pd.DataFrame, is_ordered: bool) -> bool:
    """Return whether one config's `rows` have few levels, which are ordered, in blocks or crossed with its `tasks`."""
    shares, is_mixed = rows["level"].value_counts(normalize=True), tasks["nunique"] > 1
    is_blocked = rows["level"].diff().ne(0).sum() <= is_mixed.sum()  # random levels change at least once per task
    sizes = tasks["size"][tasks["size"] >= tasks["size"][is_mixed].min()]  # a shorter task may be unfinished
    pairs = rows[rows["key"].isin(sizes.index)].drop_duplicates()
    is_common = pairs.groupby("level")["key"].transform("size") >= len(sizes) / 2
    expected_counts = sizes.clip(upper=max(2, pairs["level"][is_common].nunique()))
    is_crossed = (is_common.groupby(pairs["key"]).sum() >= expected_counts).mean() >= _MIN_DESIGN_SHARE
    if is_group_header(header) or is_setting_header(header):  # an outlying value must not become a config
        has_few_levels = is_group_header(header) or len(shares) <= sizes.max()
    else:
        has_evidence = len(sizes) > 1 or sizes.max() >= _MIN_ROWS_OF_SINGLE_TASK
        has_few_levels = has_evidence and shares.iloc[: sizes.max()].sum() >= _MIN_DESIGN_SHARE
        # Many trials show every level of a result too, but its count per task has at least binomial variance.
        share, counts = shares.iloc[0], rows["level"].eq(shares.index[0]).groupby(rows["key"]).sum()[sizes.index]
        dispersion = (counts - share * sizes).var(ddof=0) / (share * (1 - share) * sizes.mean())
        is_crossed &= dispersion <= (_MAX_DISPERSION if sizes.nunique() > 1 else _MAX_BALANCED_DISPERSION)
    return bool(has_few_levels and (is_ordered or is_blocked or is_crossed))


def extract_constant_settings(frame: pd.DataFrame, options: ReadOptions) -> dict[str, Settings]:
    """Return each config's recognised settings that are constant, which distinguish it from runs in other files."""
    if not (headers := list(filter(is_setting_header, list_candidate_headers(frame, options)))):
        return {}
    texts = pd.DataFrame({normalize_header(header): convert_to_text(frame[header]).str.strip() for header in headers})
    by_config = texts.groupby(frame["config"])
    constants = by_config.first().where(by_config.nunique() == 1)
    return {config: row.dropna().to_dict() for config, row in constants.iterrows()}
