import re

import pytest

from herding_market import config, rounds
from llm_bots import SettingError
from llm_bots.settings.shared import clean
from tests.support.needs import ROOT


def prepared(base=config.MARKET, participants=8, **changes):
    settings = base | changes
    clean(settings)
    config.prepare(settings, participants)
    return settings


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *[("treatment", value) for value in ("IV", "", "I,I", 2)],
        *[("traders", 1), ("periods", 0), ("periods", 21), ("markets_per_treatment", 0)],
        *[("rho", 1.5), ("rho", 0.5), ("mu", "nan"), ("precision", 0.3), ("price_rule", "fixed")],
        *[("good_signal", " "), ("good_signal", "x" * 31), ("bad_signal", "WHITE")],
        *[("money_per_lira", value) for value in ("1/0", "-1", "1,5", "1e999")],
        *[("currency", "pounds"), ("participation_fee", -1), ("real_world_currency_per_point", 1)],
        *[("practice_periods", -1), ("decision_seconds", 1.5), ("real_draw", "maybe")],
    ],
)
def test_a_bad_setting_is_named_with_what_is_allowed(key, value):
    with pytest.raises(SettingError, match=f"^{key}=.*Allowed"):
        prepared(**{key: value})


@pytest.mark.parametrize(("key", "value"), [("probes", "x"), ("colours", ""), ("llm_seats", "1")])
def test_a_bad_probe_setting_is_named(key, value):
    with pytest.raises(SettingError, match=f"^{key}=.*Allowed"):
        prepared(config.PROBES, **{key: value})


def test_markets_must_be_full():
    with pytest.raises(SettingError, match=r"^num_participants=12.*traders=8"):
        prepared(participants=12)


def test_every_market_of_a_session_has_a_number_of_its_own():
    settings = prepared(config.LAB_PROTOCOL, markets_per_treatment=2)
    stages = dict.fromkeys(stage for stage, _ in rounds.periods(settings))
    numbers = [stage.market_number(settings, group, 2) for stage in stages for group in (1, 2)]
    assert numbers == [-1, -2, 1, 2, 3, 4, 5, 6, 7, 8]


def test_examples_are_checked():
    assert config.check_example("Trade", {"action_1": "Buy", "action_2": "no trade"}) is None
    assert "action_2" in config.check_example("Trade", {"action_1": "Buy"})
    assert "'hold'" in config.check_example("Trade", {"action_1": "Buy", "action_2": "hold"})


def test_the_manual_names_every_setting_column_and_baseline():
    from herding_market import baselines, export

    manual = (ROOT / "docs/reference/herding-market.md").read_text("utf-8")
    names = {*config.PROBES, *export.COLUMNS, *export.PROBE_COLUMNS}
    names |= {f"baseline:{name}" for name in baselines.STRATEGIES}
    names -= {"app_sequence", "num_demo_participants", "llm_seats", "llm_method", "llm_memory"}
    assert names - set(re.findall("`([^`\n]+)`", manual)) == set()
