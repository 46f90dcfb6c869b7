"""An attempt's confidence: the geometric mean of its reply's token probabilities, from the stored response."""

import json
import math
import sqlite3
from contextlib import suppress
from statistics import fmean
from typing import Any

import numpy as np

from ecet.ledger.grades import GradedAttempt
from ecet.ledger.schema import decompress_body

# A compressed body cannot be searched, so its request is.
_CALLS_QUERY = """SELECT call FROM replies WHERE verdict = 'answered' AND iif(
    typeof(body) = 'text', instr(body, '"logprob"'),
    (SELECT instr(requests.body, 'logprobs') FROM calls JOIN requests ON digest = request WHERE id = call)
)"""


def compute_confidences(rows: list[GradedAttempt], db: sqlite3.Connection) -> np.ndarray:
    """Return a value from 0 to 1 for each attempt, or NaN if the reply that it submitted has no log probabilities."""
    call_ids, confidences = {call_id for (call_id,) in db.execute(_CALLS_QUERY)}, np.full(len(rows), math.nan)
    for position, row in enumerate(rows if call_ids else ()):
        attempt = row.attempt
        # A built-in strategy submits its last reply. User code may submit any reply, or none.
        is_last_reply = len(attempt.call_ids) == 1 or not row.indexed_config.config.runs_user_code
        for call_id in reversed(attempt.call_ids[-1:] if is_last_reply else attempt.call_ids):
            if call_id in call_ids and attempt.is_gradable:
                [(body,)] = db.execute("SELECT body FROM replies WHERE call = ?", (call_id,))
                with suppress(TypeError, KeyError, ValueError, OverflowError):  # no tokens, or invalid ones
                    tokens = _list_tokens(decompress_body(body))
                    if is_last_reply or attempt.answer.strip() == "".join(item["token"] for item in tokens).strip():
                        confidences[position] = math.exp(min(fmean(item["logprob"] for item in tokens), 0))
                        break
    return confidences


def _list_tokens(body: str) -> list[dict[str, Any]]:
    """Return the text tokens of a chat completions or Responses `body`, which may be a stream."""
    payloads = [line[5:] for line in body.split("\n") if line.startswith("data:") and "logprob" in line]
    tokens, final_tokens = [], []
    for event in map(json.loads, payloads or [body[body.index("{") :]]):
        match event:
            case {"choices": [{"logprobs": {"content": list(items)}} as choice, *_]} if not choice.get("index"):
                tokens += items
            case {"type": "response.output_text.delta", "logprobs": list(items)}:
                tokens += items
            case {"output": list(output)} | {"response": {"output": list(output)}}:
                messages = [item for item in output if item["type"] == "message" and item.get("phase") != "commentary"]
                parts = (part for item in messages for part in item["content"] if "logprobs" in part)
                final_tokens = [token for part in parts for token in part["logprobs"] or ()]
    return final_tokens or tokens
