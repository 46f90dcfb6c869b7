"""Identify the settings that make two runs different configs, and build distinct names from them."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from ecet.files.cell_parsing import encode_unique_texts
from ecet.files.headers import normalize_header

type Settings = dict[str, Any]

_SETTING_HEADER = re.compile(
    r"model(name|id|version|date)?|agent(name|type)?|scaffold|strategy|method|approach|variant|condition|arm|setting"
    r"|(prompt|system)(prompt|format|version|template|style|type|variant|strategy|name|id)?|template|format|quantization"
    r"|mode|temp(erature)?|top[pk]|(reasoning|thinking)?(effort|budget)|(enable)?thinking(level|mode)?|reasoning(level|mode)"
    r"|max(output|completion|new)?tokens|(n|num|k)?(few)?shots?|cot|模型|温度|策略|方法|方案|模式|推理强度|提示词(版本|模板)?"
)
_SWITCH_HEADER = re.compile("(use|enable|with)[_ -]|是否(使用|启用|开启)")
_EVALUATOR_HEADER = re.compile(r"judge|grader|scorer|eval|response|output\.")
# A group is part of a task's identity when task ids restart in each group.
_GROUP_HEADER = re.compile(
    r"task(name|type)?|subject|category|subset|split|domain|topic|lang(uage)?|科目|学科|类别|分类|语言"
)

# Normalised keys of tool settings that affect how a run executes, but not its replies.
_OPERATIONAL_KEY = re.compile(
    r".*(retries|retry|concurren|connections|seed|batch|logs$|verbose|apikey|secret|password|auth|header|accesskey).*"
    r"|(.*(request|attempt|api|http|read|connect))?timeout(ms|s)?|cache|stream|device(map)?|debug"
    r"|(output|log|cache|download|work)(path|dir)|(tensor|data|pipeline)parallelsize|gpumemoryutilization|costtracking"
    r"|(.*(access|api|bearer|hf|session))?token"
)
# Config names are published, so these settings distinguish configs only by a numeric suffix.
_PRIVATE_KEY = re.compile(r"key|url|host|endpoint|api_?base|token$", re.IGNORECASE)
_OBJECT_ADDRESS = re.compile(r" at 0x\w+")  # in the repr of a function
_URL_OR_OBJECT = re.compile(r"://|\{'")
_MAX_SETTINGS_IN_NAME = 3
_MAX_VALUE_LENGTH = 24


def is_setting_header(header: object) -> bool:
    text = str(header).lower()
    field = text.rpartition(".")[2]
    is_setting = _SETTING_HEADER.fullmatch(normalize_header(field)) or _SWITCH_HEADER.match(field)
    return bool(is_setting) and not _EVALUATOR_HEADER.search(text)


def is_group_header(header: object) -> bool:
    return bool(_GROUP_HEADER.fullmatch(normalize_header(str(header).rpartition(".")[2])))


def normalize_setting_value(value: object) -> str:
    """Return a canonical text, which is equal for "Low." and "low", or for 0.50 and "0,5"."""
    text = unicodedata.normalize("NFKC", _OBJECT_ADDRESS.sub("", str(value))).casefold().strip().rstrip(".。")
    return repr(float(text.replace(",", "."))) if re.fullmatch(r"-?\d+([.,]\d+)?(e[+-]?\d+)?", text) else text


def unify_spellings(cells: pd.Series, normalize: Callable[[str], str] = normalize_setting_value) -> pd.Series:
    """Return `cells` as text, with the first spelling for all values that `normalize` makes equal."""
    codes, texts = encode_unique_texts(cells)
    return texts.groupby(texts.map(normalize)).transform("first").take(codes).set_axis(cells.index)


def normalize_config_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".。")


def omit_keys(settings: Settings | None, pattern: str) -> Settings:
    """Return `settings` without the keys that match `pattern`. Every other key, even a new one, separates configs."""
    return {key: value for key, value in (settings or {}).items() if not re.fullmatch(pattern, key)}


def select_relevant_settings(settings: Settings, prefix: str = "") -> Settings:
    """Return the non-empty settings that can affect a reply, with nested ones flattened to dotted keys."""
    relevant: Settings = {}
    for key, value in settings.items():
        if _OPERATIONAL_KEY.fullmatch(normalize_header(key)) or value in (None, "", []):
            continue
        path = f"{prefix}{key}"
        relevant |= select_relevant_settings(value, f"{path}.") if isinstance(value, dict) else {path: value}
    return relevant


def build_config_names(runs: Iterable[tuple[str, Settings]]) -> list[str]:
    """Return a name such as "small (effort=low)" per pair of model and settings. Unequal pairs get unequal names."""
    names, variants_by_name = [], dict[str, list[str]]()
    for model, settings in runs:
        pairs = [
            f"{key}={truncate_label('+'.join(map(str, value)) if isinstance(value, list) else value)}"
            for key, value in settings.items()
            if not (_PRIVATE_KEY.search(key) or _URL_OR_OBJECT.search(str(value)))
        ]
        shortest_pairs = sorted(pairs, key=lambda pair: (len(pair), pair))[:_MAX_SETTINGS_IN_NAME]
        name = f"{model} ({', '.join(sorted(shortest_pairs))})" if pairs else model
        variants, variant = variants_by_name.setdefault(name, []), json.dumps(settings, sort_keys=True, default=str)
        if variant not in variants:
            variants.append(variant)
        names.append(name if variant == variants[0] else f"{name} #{variants.index(variant) + 1}")
    return names


def truncate_label(value: object, max_length: int = _MAX_VALUE_LENGTH) -> str:
    """Return `value` as single-spaced text of at most `max_length` characters."""
    return " ".join(str(value).split())[:max_length]
