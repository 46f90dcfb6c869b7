"""The exported configuration, in LiteLLM's own router against a loopback server."""

import os
import subprocess
import sys
from collections import Counter

import pytest
import yaml

import ecet
from support.command import run_module
from support.policy_tables import simulate_segments, simulate_signal
from support.provider import Provider

CLIENT = """
import random, sys, litellm, yaml
random.seed(0)
config = yaml.safe_load(open(sys.argv[1]))
router = litellm.Router(model_list=config["model_list"], **config["router_settings"])
for segment in ["easy", "hard"] * 30 + ["unseen"]:
    router.completion(model=segment, messages=[{"role": "user", "content": segment}])
"""
STUDY = """
[[logs]]
file = "attempts.csv"

[decision]
margin = 0.15

[[configs]]
name = "small"
model = "toy-small"
base_url = "{url}"
max_tokens = 7

[[configs]]
name = "large"
model = "toy-large"
base_url = "{url}"
api_key_env = "TOY_KEY"
system = "Be brief."
"""


def test_router_follows_the_routes_of_each_segment(tmp_path):
    simulate_segments().to_csv(tmp_path / "attempts.csv", index=False)
    environment = os.environ | {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        "TOY_KEY": "toy-key",
        "OPENAI_API_KEY": "other-key",
    }
    with Provider() as provider:
        (tmp_path / "study.toml").write_text(STUDY.format(url=provider.url))
        result = run_module("ecet", "policy", "study.toml", "--json", "--litellm", "router.yaml", cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        subprocess.run([sys.executable, "-c", CLIENT, "router.yaml"], cwd=tmp_path, env=environment, check=True)
    shares = {item.route.first: item.share for item in ecet.Policy.from_json(result.stdout).routes["hard"]}
    counts = Counter((call.prompt, call.body["model"]) for call in provider.calls)
    assert (counts["easy", "toy-small"], counts["unseen", "toy-large"]) == (30, 1)
    assert 0.2 < shares["small"] < 0.5
    assert counts["hard", "toy-small"] / 30 == pytest.approx(shares["small"], abs=0.18)
    settings = {(call.body["model"], call.max_tokens, call.headers["authorization"]) for call in provider.calls}
    assert settings == {("toy-small", 7, "Bearer none"), ("toy-large", 4096, "Bearer toy-key")}
    assert "large was measured with its own system" in result.stderr


def test_escalation_is_named_and_goes_to_the_baseline(tmp_path):
    simulate_signal("confidence").to_csv(tmp_path / "attempts.csv", index=False)
    for name, flags, is_named in [("all.yaml", [], True), ("direct.yaml", ["--no-escalation"], False)]:
        result = run_module("ecet", "policy", "attempts.csv", "--litellm", name, *flags, cwd=tmp_path)
        router = yaml.safe_load((tmp_path / name).read_text())
        weights = Counter()
        for item in (item["litellm_params"] for item in router["model_list"] if item["model_name"] == "all"):
            weights[item["model"]] += item["weight"]
        assert (
            ("confidence below" in result.stderr)
            == ("confidence below" in "".join(router["not_expressed"]))
            == is_named
        )
        assert weights.total() == pytest.approx(1) and weights["openai/large"] > 0.8


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [
        ("chat", {"reasoning_effort": "none"}),
        ("responses", {"reasoning": {"effort": "none"}, "store": False}),
        ("messages", {"thinking": {"type": "disabled"}}),
    ],
)
def test_settings_are_exported_in_the_fields_of_the_protocol(tmp_path, protocol, expected):
    (attempts := simulate_segments(60)).to_csv(tmp_path / "attempts.csv", index=False)
    settings = f'protocol = "{protocol}"\nreasoning_effort = "none"\nstream = true\n'
    (path := tmp_path / "study.toml").write_text(STUDY.format(url="http://127.0.0.1:1/v1") + settings)
    [deployment] = ecet.optimize_policy(attempts).to_litellm(path)["model_list"]
    assert deployment["litellm_params"]["extra_body"] == expected
    assert "reasoning_effort" not in deployment["litellm_params"]


def test_batch_price_is_named_as_not_expressed(tmp_path):
    (attempts := simulate_segments(60)).to_csv(tmp_path / "attempts.csv", index=False)
    (path := tmp_path / "study.toml").write_text(STUDY.format(url="http://127.0.0.1:1/v1") + "batch = true\n")
    assert "batch" in ecet.optimize_policy(attempts).to_litellm(path)["not_expressed"][0]


def test_existing_file_is_kept(tmp_path):
    (path := tmp_path / "router.yaml").write_text("mine")
    assert run_module("ecet", "policy", "seven-configs", "--litellm", path).returncode == 2
    assert path.read_text() == "mine"


def test_segment_name_cannot_become_a_pattern():
    attempts = simulate_segments().replace({"easy": "e*"})
    with pytest.raises(ecet.EcetError, match=r"e\*"):
        ecet.optimize_policy(attempts).to_litellm()
