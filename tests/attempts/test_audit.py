import numpy as np
import pandas as pd
import pytest

from ecet.attempts.audit import audit


@pytest.fixture(name="attempts")
def build_attempts():
    """Return valid attempts of 2 configs on 20 tasks with 3 trials."""
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([["a", "b"], range(20), range(3)], names=["config", "task_id", "trial"])
    return keys.to_frame(index=False).assign(
        passed=rng.random(120) < 0.4, output_tokens=rng.integers(100, 4000, 120).astype(float), cost_usd=0.01
    )


def set_config_a(table, **values):
    return table.assign(**{name: table[name].mask(table["config"] == "a", value) for name, value in values.items()})


def test_audit_returns_no_findings_for_valid_data(attempts):
    assert audit(attempts) == []
    assert audit(attempts[["config", "task_id", "passed"]].head(1)) == []


def test_audit_ignores_short_replies_of_equal_length(attempts):
    assert audit(attempts[attempts["trial"] == 0].assign(output_tokens=6)) == []


@pytest.mark.parametrize(
    ("modify", "key", "expected_text"),
    [
        (lambda t: set_config_a(t, output_tokens=t["output_tokens"].clip(upper=2048)), "cap", "exactly 2,048"),
        (lambda t: set_config_a(t, output_tokens=t["task_id"] + 9, passed=True), "identical", "identical"),
        (lambda t: set_config_a(t, cost_usd=0), "free", "60 attempts"),
        (lambda t: t.iloc[6:], "missing_tasks", "ran 18 of 20 tasks"),
        (lambda t: t.assign(output_tokens=t["output_tokens"].mask(t.index < 6)), "unknown.output_tokens", "10%"),
        (lambda t: set_config_a(t, output_tokens=t["output_tokens"].mask(t["passed"], 0)), "no_tokens", "zero output"),
        (lambda t: set_config_a(t.assign(retry=0), retry=t["trial"], trial=0), "retried_passes", "after passing"),
        (lambda t: set_config_a(t.assign(temperature=0), temperature=t["trial"]), "mixed_settings", "temperature"),
        (lambda t: set_config_a(t.assign(subject=0), subject=t["trial"]), "mixed_tasks", "subject"),
    ],
)
def test_audit_attributes_each_finding_to_its_config(attempts, modify, key, expected_text):
    [finding] = audit(modify(attempts))
    assert finding.key == f"data.audit.{key}"
    assert finding.text().startswith(("a:", "a ran"))
    assert expected_text in finding.text()
    assert finding.text("zh") != finding.text()


def test_constant_token_counts_are_a_cap_only_if_none_passes_and_other_configs_vary(attempts):
    table = attempts[attempts["trial"] == 0]
    assert audit(table.assign(output_tokens=500, passed=table["config"] == "b")) == []
    assert audit(set_config_a(table, output_tokens=500)) == []
    assert [note.key for note in audit(set_config_a(table, output_tokens=500, passed=False))] == ["data.audit.cap"]
