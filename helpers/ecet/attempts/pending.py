"""The column `pending_trials`, which keeps a study's unfinished state in its rows and so in its exports."""

import pandas as pd
from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from ecet.errors import EcetError
from ecet.localization.catalog import Message
from ecet.study.mix import Mix

_FIRST_ROUND_TRIALS = 10
_COUNTS = TypeAdapter(dict[str, NonNegativeInt])


def count_first_round_trials(mix: Mix | None) -> int:
    """Return the trials that a race needs of every config before it compares them. They include every segment."""
    return max(_FIRST_ROUND_TRIALS, sum(weight > 0 for weight in (mix or {}).values()))


def parse_pending_trials(attempts: pd.DataFrame) -> dict[str, int]:
    """Return the trials still to run or regrade, by config. A config may have no row yet, or several counts."""
    counts: dict[str, int] = {}
    for text in attempts["pending_trials"].dropna().unique() if "pending_trials" in attempts else ():
        try:
            parsed = _COUNTS.validate_json(str(text).strip() or "{}")
        except ValidationError:
            raise EcetError(Message("attempts.invalid_pending_trials", value=text)) from None
        counts |= {config: max(count, counts.get(config, 0)) for config, count in parsed.items()}
    return counts


def set_pending_trials(attempts: pd.DataFrame, counts: dict[str, int]) -> pd.DataFrame:
    """Return `attempts` with the positive `counts` as a JSON object in every row, or without the column if none."""
    if pending := {config: int(count) for config, count in sorted(counts.items()) if count}:
        return attempts.assign(pending_trials=_COUNTS.dump_json(pending).decode())
    return attempts.drop(columns="pending_trials", errors="ignore")
