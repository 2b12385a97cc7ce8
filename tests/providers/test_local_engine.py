"""The engine of `local:` against transformers' own forward pass, and against itself unshared."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from scipy.stats import chisquare

from llm_bots.providers.local.environment import Environment
from llm_bots.providers.local.process import ENVIRONMENT
from llm_bots.providers.local.worker.sizes import SHARING
from tests.support.real_models import LOCAL_VENV, local_weights


@pytest.fixture(scope="module")
def found():
    script = Path(__file__).with_name("engine_findings.py")
    command = [Environment(LOCAL_VENV).python, "-I", script, local_weights()]
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | ENVIRONMENT)
    assert run.returncode == 0, run.stderr[-2000:]
    return json.loads(run.stdout.splitlines()[-1])


@pytest.mark.parametrize("kind", SHARING)
def test_each_architecture_gives_transformers_own_logits(found, kind):
    assert found["errors"][kind]["float32"] < 0.001
    assert 0.001 < found["errors"][kind]["int8"] < 0.07


def test_any_other_architecture_runs_as_transformers_runs_it(found):
    assert found["errors"]["lfm2"] == {"float32": pytest.approx(0, abs=1e-5)}


@pytest.mark.parametrize("cache", ["in_memory", "on_disk"])
def test_each_token_is_read_once_and_sharing_changes_no_bit(found, cache):
    assert found["sharing"][cache] == [True, found["sharing"]["distinct"]]


def test_a_processor_without_integer_kernels_gets_the_same_numbers(found):
    assert found["sharing"]["same_without_kernels"]


def test_300_draws_follow_the_exact_probabilities_and_cost_one_prompt(found):
    real = found["real"]
    expected = [300 * chance / sum(real["exact"]) for chance in real["exact"]]
    assert sum(real["exact"]) == pytest.approx(1, abs=1e-4)
    assert chisquare(real["drawn"], expected).pvalue > 0.01
    computed, in_the_prompt = real["tokens"]
    assert computed < in_the_prompt + 30


def test_the_valid_share_is_that_of_a_plain_forward_pass(found):
    ours, plain = found["real"]["valid_share"]
    assert ours == pytest.approx(plain, abs=0.002)
