"""Read a plain table's prompt column, and separate the instructions that vary from the text of the task."""

import re
from collections import Counter
from functools import reduce
from itertools import takewhile
from operator import and_

import pandas as pd

from ecet.attempts.config_names import unify_spellings
from ecet.attempts.readers.tabular.measures import parse_object
from ecet.files.cell_parsing import convert_to_text
from ecet.files.headers import normalize_header

_PROMPT_HEADER = re.compile(
    "(full|user|raw|model|request)?(question|problem|prompt|input|instructions?|messages|conversations?)(text)?"
    "|题目|问题|提示词|输入"
)
_PROMPT_ROLES = ("system", "developer", "user", "human")
_WORD = re.compile(r"[一-鿿]|[^\W一-鿿]+")


def is_prompt_column(cells: pd.Series) -> bool:
    """Return whether `cells` hold prompts. Under the same headers, integers are counts."""
    if not _PROMPT_HEADER.fullmatch(normalize_header(cells.name)):
        return False
    return not convert_to_text(cells.dropna().head()).str.isdigit().all()


def extract_prompt(cell: object) -> str:
    """Return the text of `cell`. A list of chat messages is truncated at the first reply, which varies among trials."""
    messages = parse_object(cell) if not isinstance(cell, str) or re.match(r"\[\s*\{", cell) else None
    if not (isinstance(messages, list) and all(isinstance(item, dict) for item in messages)):
        return "" if pd.isna(cell) is True else str(cell)
    leading = takewhile(lambda item: item.get("role", item.get("from", item.get("type"))) in _PROMPT_ROLES, messages)
    return "\n".join(str(item.get("content", item.get("value"))) for item in leading)


def extract_variants(cells: pd.Series, keys: pd.Series) -> list[str]:
    """Return each prompt without the words common to all prompts of its key, or [] if the keys' variants differ."""
    counts = cells.map(lambda cell: Counter(_WORD.findall(extract_prompt(cell)))).set_axis(keys.index)
    common = {key: reduce(and_, group) for key, group in counts.groupby(keys)}
    texts = [" ".join((count - common[key]).elements()) for key, count in zip(keys, counts, strict=True)]
    variants = unify_spellings(pd.Series(texts, keys.index, "str"), lambda text: " ".join(sorted(text.split())))
    is_crossed = len(common) > 1 and (variants.groupby(keys).nunique() == variants.nunique()).all()
    return list(variants) if is_crossed and variants.nunique() > 1 else []
