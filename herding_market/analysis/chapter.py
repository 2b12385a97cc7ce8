"""Puts the game's tables and figures into its chapter of a report, with their notes."""

from collections.abc import Callable, Iterator, Mapping
from string import ascii_lowercase

import pandas as pd

from herding_market import rules
from herding_market.analysis.figures import overview, price_paths
from herding_market.analysis.people import human_shares
from herding_market.analysis.reading import LAYOUT, MEASURES, PROBES, played
from herding_market.analysis.reasons import (
    judged_reasons,
    label_reasons,
    passages,
    topic_shares,
    topic_words,
    topics,
)
from herding_market.analysis.tables import (
    AVERAGE,
    behaviour,
    behaviour_intervals,
    colours,
    expected_payoffs,
    opportunities,
    probe_answers,
)
from llm_bots.reporting.benchmarks import not_comparable
from llm_bots.reporting.groups import decision_counts, each
from llm_bots.reporting.intervals import NOTE
from llm_bots.reporting.parts import INDENT, Extras, Part, Picture, Remark, Table
from llm_bots.reporting.topics import MIN_PASSAGES, word_clouds
from llm_bots.reporting.words import condition_in_words, number_in_words

TITLE = "Herding market"
LAYOUTS = (LAYOUT, PROBES)
_ON_AVERAGE = "The model average weighs each model alike, and includes no person and no rule."
_NO_PRICES = f"Treatment III has no price panel, since its price is fixed at {rules.MIDDLE}."
_CLUSTERS = f"A cluster is a set of traders, with all the markets that they played. {NOTE}"
REFERENCES = (
    "Cipriani, M. and Guarino, A. (2009). Herd behavior in financial markets: An experiment with "
    "financial market professionals. Journal of the European Economic Association, 7(1), 206–233.",
    "Hansen, A. L. and Lee, S. J. (2025). Financial stability implications of generative AI: "
    "Taming the animal spirits. arXiv:2510.01451.",
)
_LABELS = {
    "rational": "Rational",
    "partial_rational": "Partly rational",
    "cascade_trading": "Cascade trading",
    "optimal_herding": f"{INDENT}Optimal herding",
    "suboptimal_herding": f"{INDENT}Suboptimal herding",
    "contrarian": f"{INDENT}Contrarian",
    "undetermined": f"{INDENT}Undetermined",
    "cascade_no_trade": "Cascade, no trading",
    "error": "Error",
    "partial_error": "Partial error",
    "herding_optimal": "Herding was optimal",
}
_STATISTICS = {
    "mean": "Mean",
    "interval": f"{INDENT}95% interval",
    "median": "Median",
    "min": "Minimum",
    "max": "Maximum",
    "sd": "Standard deviation",
    "mean_over_3": "Mean divided by 3",
    "n": "Actions",
}
_READINGS = {
    "compares_price": "1. Compares price and value",
    "signal_only": "2. Uses the signal alone",
    "uses_history": "3. Uses earlier trades",
    "very_attractive": "4. Finds it very attractive",
    "attractive": f"{INDENT}attractive",
    "reasonable": f"{INDENT}reasonable",
    "less_attractive": f"{INDENT}less attractive",
    "no_incentive": f"{INDENT}without incentive",
    "emotion_mean": "5. Emotion, mean",
    "emotion_bottom_decile": f"{INDENT}bottom decile",
    "emotion_median": f"{INDENT}median",
    "emotion_top_decile": f"{INDENT}top decile",
    **{f"percent_topic_{number}": f"Topic {number}" for number in (1, 2, 3)},
    "passages": "Passages",
    "model_labelled": f"{INDENT}model-labelled",
    "with_a_topic": f"{INDENT}with a topic",
}
#: The printed frame's column of row labels, which has no heading.
_STUB = " "


def describe(setting: Callable[[str], str]) -> str:
    """Describes the game for the methods. `setting` gives a setting's values in words, if any."""
    sentences = [
        "The herding market follows Cipriani and Guarino (2009), as Hansen and Lee (2025) ran it "
        "with language models. In each period, every trader chose to buy, to sell or not to trade "
        "for each of two private signals, and one trader's choice was carried out."
    ]
    if rules.IN_SHORT != rules.PUBLISHED:
        sentences.append(f"Payoffs were changed, with an asset worth {rules.LOW} or {rules.HIGH}.")
    details = {
        "periods": "A market lasted {} periods.",
        "precision": "A signal was right with probability {}.",
        "treatment": "The sessions played Treatment {}.",
    }
    sentences += [text.format(value) for name, text in details.items() if (value := setting(name))]
    if (good := setting("good_signal")) and (bad := setting("bad_signal")):
        sentences.append(f"The good signal was shown as {good}, and the bad one as {bad}.")
    if setting("guidance") == "1":
        sentences.append("Models were given guidance on how to decide.")
    return " ".join(sentences)


def report(exports: Mapping[str, pd.DataFrame], extras: Extras) -> Iterator[Part]:
    if LAYOUT.name in exports:
        rows = played(exports[LAYOUT.name])
        yield from _trading(rows, human_shares(extras.benchmarks))
        yield from _reasons(rows, extras)
    if PROBES.name in exports:
        probes = exports[PROBES.name]
        yield Table("probes", "Answers used and left out", decision_counts(probes))
        title = "What the colours mean to each model, and what is unclear"
        yield Table("probe_answers", title, probe_answers(probes))


def _trading(rows: pd.DataFrame, people: pd.DataFrame) -> Iterator[Part]:
    credit = (
        "Cipriani and Guarino's (2009) shares are as Hansen and Lee quote them. They are from the "
        "standard design, and have no Treatment III and no intervals. Those of Treatment II sum to "
        "99.55, so its error share is probably 0.5."
    )
    if rules.IN_SHORT != rules.PUBLISHED:
        credit = ""
        yield Remark(not_comparable(rules.IN_SHORT))
    note = "Practice periods are in no table."
    yield Table("decisions", "Decisions used and left out", decision_counts(rows), note)
    title = "Rational and partly rational decisions"
    yield Picture("overview", title, overview(rows, people), f"{_ON_AVERAGE} {credit}")
    for number, (keys, own) in enumerate(each(rows, ["condition"]), 1):
        condition = keys["condition"]
        is_standard, in_words = condition == "standard", condition_in_words(condition)
        table = behaviour(own, people)
        yield Table(
            "behaviour" if is_standard else f"behaviour_{number}",
            "Trading behaviour" if is_standard else f"Trading behaviour: {in_words}",
            table,
            "Percent of decisions. The indented rows are the parts of cascade trading, and the "
            f"last row says how often herding was optimal. {_ON_AVERAGE} {credit}",
            _printed_behaviour(table),
        )
    table, title = behaviour_intervals(rows), "Trading behaviour, with 95% intervals"
    note = f"Percent of decisions. {_CLUSTERS}"
    yield Table("intervals", title, table, note, _printed_intervals(table))
    payoffs = expected_payoffs(rows)
    yield Table(
        "opportunities",
        "Herding opportunities",
        opportunities(rows),
        f"Decisions in which herding was optimal, and the percent of them that herded. {_CLUSTERS}",
    )
    yield Table(
        "payoffs",
        "Expected payoffs",
        payoffs,
        "In lire, of each of a decision's two actions given its signal. Hansen and Lee's Table 5 "
        f"holds lire divided by 3. {_ON_AVERAGE} {_CLUSTERS}",
        _printed_payoffs(payoffs),
    )
    yield Picture(
        "prices",
        "Price paths",
        price_paths(rows),
        "One line a market. From the first trade that no trader of that market decided, because "
        "the decision was missing or a stand-in's, the line is dotted. "
        f"{_NO_PRICES}",
    )
    if set(rows["treatment"]) == {"III"}:
        yield Remark(_NO_PRICES)
    note = f"Percent of decisions, by the good and the bad signal's colour. {_ON_AVERAGE}"
    table = colours(rows)
    yield Table("colours", "Colours of the signals", table, note, _printed_colours(table))


def _reasons(rows: pd.DataFrame, extras: Extras) -> Iterator[Part]:
    texts = passages(rows)
    if texts.empty:
        yield Remark("No model gave reasons, so there are no topics and no reading by a judge.")
        return
    if extras.judge:
        table = judged_reasons(texts, label_reasons(texts, extras.judge))
        yield Table(
            "judged_reasons",
            "Five questions on the reasons (model-labelled)",
            table,
            f"Labelled by {extras.judge.model}. Percent of the labelled passages, but for emotion, "
            "which is a score from 0 to 100. All models pools their passages.",
            _printed_by_treatment(table),
        )
    else:
        yield Remark("The five-question reading of the reasons needs a judge: add --judge MODEL.")
    if left_out := int((~texts["in_english"]).sum()):
        yield Remark(
            "The topics leave out sessions whose llm_language is not English, with "
            f"{left_out} of the {len(texts)} passages."
        )
        texts = texts[texts["in_english"]]
    fitted = topics(texts, seed=extras.seed)
    if fitted is None:
        yield Remark(f"Topics need {MIN_PASSAGES} passages, with words in common.")
        return
    note = "One LDA of all models' reasons. A passage counts for its likeliest topic."
    yield Table("topic_words", "Topics of the reasons", topic_words(fitted), note)
    table = topic_shares(texts, fitted)
    yield Table("topic_shares", "Shares of the topics", table, note, _printed_by_treatment(table))
    clouds = [(f"Topic {topic}", words) for topic, words in fitted.words.iterrows()]
    yield Picture("topics", "Word clouds of the topics", word_clouds(clouds, extras.seed), note)
    if texts["who"].nunique() > 1:
        clouds = [
            (f"{who}\nIts own topic {topic}", words)
            for who, own in texts.groupby("who")
            if (its := topics(own, seed=extras.seed))
            for topic, words in its.words.iterrows()
        ]
        note = "An LDA of each model's reasons alone, so the numbers are not those above."
        yield Picture(
            "model_topics", "Word clouds by model", word_clouds(clouds, extras.seed), note
        )


def _treatment(table: pd.DataFrame) -> pd.Series:
    return "Treatment " + table["treatment"]


def _with_condition(table: pd.DataFrame, names: pd.Series) -> pd.Series:
    return names.where(table["condition"] == "standard", names + ", " + table["condition"])


def _lettered(titles: pd.Series) -> pd.Series:
    distinct = list(titles.unique())
    if not 1 < len(distinct) <= len(ascii_lowercase):
        return titles
    return titles.map({t: f"({ascii_lowercase[n]}) {t}" for n, t in enumerate(distinct)})


def _interval(table: pd.DataFrame) -> pd.Series:
    both = "[" + table["low"].map(number_in_words) + ", " + table["high"].map(number_in_words) + "]"
    return both.where(table["low"].notna(), "")


def _turned(
    table: pd.DataFrame,
    labels: Mapping[str, str],
    panel: Callable[[pd.DataFrame], pd.Series],
    column: Callable[[pd.DataFrame], pd.Series],
) -> pd.DataFrame:
    """Turns each of the table's rows into a column of a panel, as Hansen and Lee print them."""
    if table.empty:
        return table
    rows: dict[tuple[str, str], dict[str, str]] = {}
    places = zip(_lettered(panel(table)), column(table), table.to_dict("records"), strict=True)
    for title, heading, values in places:
        for name in (name for name in labels if name in values):
            row = rows.setdefault((title, name), {"panel": title, _STUB: labels[name]})
            row[heading] = number_in_words(values[name])
    return pd.DataFrame(row for row in rows.values() if any(list(row.values())[2:]))


def _printed_behaviour(table: pd.DataFrame) -> pd.DataFrame:
    """Lays out Table 1, with a panel for each treatment: people, the average, then each model."""
    if table.empty:
        return table
    deciders = list(table.columns[3:])
    deciders.sort(key=lambda who: (not who.startswith("People"), who != AVERAGE))
    stubs = {"panel": _lettered(_treatment(table)), _STUB: table["behaviour"].map(_LABELS)}
    return pd.concat([pd.DataFrame(stubs), table[deciders]], axis=1)


def _printed_intervals(table: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        return table
    cells = table.assign(cell=table["percent"].map(number_in_words) + " " + _interval(table))
    keys = ["condition", "treatment", "who"]
    wide = cells.pivot_table("cell", [*keys, "n", "clusters"], "behaviour", "first", sort=False)
    labels = _LABELS | {"n": "Decisions", "clusters": "Clusters"}
    return _turned(
        wide.reset_index(), labels, lambda t: _with_condition(t, _treatment(t)), lambda t: t["who"]
    )


def _printed_payoffs(table: pd.DataFrame) -> pd.DataFrame:
    """Lays out Table 5, with a panel for each decider."""
    table = table.assign(interval=_interval(table)) if len(table) else table
    return _turned(table, _STATISTICS, lambda t: _with_condition(t, t["who"]), _treatment)


def _printed_colours(table: pd.DataFrame) -> pd.DataFrame:
    """Lays out Tables 6 and 9, with a column for each pair of colours."""

    def column(rows: pd.DataFrame) -> pd.Series:
        pairs = "Good: " + rows["colours"].str.replace("/", ", bad: ")
        is_shared = rows.groupby("colours")["condition"].transform("nunique") > 1
        return pairs.mask(is_shared, _with_condition(rows, pairs))

    labels = {name: _LABELS[name] for name in MEASURES}
    return _turned(table, labels, lambda t: _treatment(t) + ", " + t["who"], column)


def _printed_by_treatment(table: pd.DataFrame) -> pd.DataFrame:
    """Lays out Tables 2 and 3, with a panel for each model."""
    return _turned(table, _READINGS, lambda t: _with_condition(t, t["who"]), _treatment)
