import subprocess
import sys
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots import SettingError
from llm_bots.userfiles import read_table
from tests.support.needs import ROOT
from ultimatum import draws, rules


@given(st.integers(0, 100))
def test_acceptance_divides_the_coins_and_rejection_destroys_them(offer):
    assert rules.payoffs(offer, True) == rules.Payoffs(100 - offer, offer)
    assert rules.payoffs(offer, False) == rules.Payoffs(0, 0)
    assert rules.accepts(offer, min_accept=offer)
    assert not rules.accepts(offer, min_accept=offer + 1)


@given(st.integers(1, 30), st.integers())
def test_strangers_keep_their_roles_and_all_play(pairs, seed):
    proposers, responders = list(range(pairs)), list(range(100, 100 + pairs))
    drawn = draws.strangers(proposers, responders, Random(seed))
    assert [sorted(side) for side in zip(*drawn, strict=True)] == [proposers, responders]


def test_the_moblab_figures_are_those_of_mei_et_al():
    weights = draws.load_weights(draws.MOBLAB)
    assert (sum(weights), weights[50], sum(weights[51:])) == (5993, 1699, 1166)
    assert sum(o * w for o, w in enumerate(weights)) / 5993 == pytest.approx(44.2595, abs=1e-4)
    shares = [row.cells["share_accepting"] for row in read_table(draws.MOBLAB_FILE, ["offer"])]
    assert [shares[o] for o in (10, 30, 49, 50)] == ["0.1972", "0.3931", "0.7142", "0.9196"]


@pytest.mark.parametrize(
    "content",
    [
        b"offer,count\n30,1\n50,2\n",
        b"\xef\xbb\xbfOffer;Count\r\n30;1\r\n;\r\n50,0;2,0\r\n",
        "My offers\n\n OFFER \tweight\t\n30\t1\t\n50\t2\t\n".encode("utf-16"),
        b'sep=;\n"count";"offer"\n"1";"30"\n"2";"50"',
        b"offer\n50\n30\n50\n",
        b"offer,count\r30,1\r50,1\r50,1\r",
    ],
)
def test_a_distribution_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "offers.csv").write_bytes(content)
    weights = draws.load_weights(str(tmp_path / "offers.csv"))
    assert {offer: weight for offer, weight in enumerate(weights) if weight} == {30: 1, 50: 2}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"offer,count\n101,1\n", "line 2: offer '101'"),
        (b"offer,count\n12.5,1\n", "whole number"),
        (b"offer;count\n50;1.699\n", "could be thousands"),
        (b"offer,count\n50,1,699\n", "more cells than columns"),
        (b"offer,count\n50,-1\n", "zero or more"),
        (b"offer,count\n50,\n", "count ''"),
        (b"offer,count\n50,0\n", "every count is 0"),
        (b"offer,people\n50,3\n", "count or weight"),
        (b"offer,count\n", "no rows"),
        (b"amount,count\n1,1\n", "header row"),
        (b"PK\x03\x04\0\0", "not a text file"),
    ],
)
def test_a_distribution_that_is_unclear_is_refused(tmp_path, content, words):
    (tmp_path / "offers.csv").write_bytes(content)
    with pytest.raises(SettingError, match=words):
        draws.load_weights(str(tmp_path / "offers.csv"))


def test_the_rules_load_without_otree():
    code = "import sys, ultimatum.rules, ultimatum.draws; sys.exit('otree' in sys.modules)"
    assert subprocess.call([sys.executable, "-B", "-c", code], cwd=ROOT) == 0
