"""Works out each effect from the benchmark's own record, with none of the lab's code.

The errors are CR2 by the full matrices, as in Bell and McCaffrey (2002), "Bias reduction in
standard errors for linear regression with multi-stage samples".
"""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from scipy.sparse.csgraph import connected_components

from benchmarks.planted.designs import LEVELS


def expected_effects(record, design, outcomes):
    """Returns a row for each outcome, treatment and `who` that has both levels."""
    rows = record.assign(cluster=_clusters(record, design), persona=record["respondent"] != "")
    if design.shape.is_within:
        rows = rows[rows["practice"] == 0]
    if design.only_role:
        rows = rows[rows["role"] == design.only_role]
    if design.shape.is_trust:
        rows = _receivers(rows, outcomes)
    tables = []
    for who, own in rows.groupby("who"):
        for name in design.treatments:
            base, level = LEVELS[name]
            used = own.dropna(subset=outcomes)
            stratum = used.groupby(["persona", *set(design.treatments) - {name}]).ngroup()
            used = used[used[name].groupby(stratum).transform("nunique") == 2]
            if len(used):
                table = _fit(used[outcomes], used[name] == level, stratum[used.index], used.cluster)
                keys = dict(outcome=outcomes, treatment=name, level=level, base=base, who=who)
                tables.append(table.assign(**keys, **_loss(own[outcomes], own[name] == level)))
    return pd.concat(tables, ignore_index=True)


def _clusters(record, design):
    """Joins the forms that share a seat, a group, a respondent or a pie, even through others."""
    shared = [["session", "seat"], ["respondent"]]
    if design.shape.group_size:
        shared.append(["session", "round", "group"])
    if design.shape.draws_a_pie:
        shared.append(["pie"])
    linked = np.zeros((len(record), len(record)), bool)
    for columns in shared:
        keys = record[columns].astype(str).agg(" ".join, axis=1).to_numpy(str)
        linked |= (keys[:, None] == keys) & (keys != "")
    return connected_components(linked)[1]


def _receivers(rows, outcomes):
    """Gives each pair a row, which has the Receiver's answers only if both replies were read."""
    senders, pair = rows[rows["role"] == "Sender"], ["session", "round", "group"]
    answers = rows.loc[rows["role"] == "Receiver", [*pair, *outcomes]]
    pairs = senders.drop(columns=outcomes).merge(answers, how="left", on=pair)
    pairs.loc[pairs["sent"].isna(), outcomes] = np.nan
    return pairs


def _loss(outcomes, treated):
    """Gives the shares lost, and the effect if each lost answer had been 0 or 100.

    The one design that loses answers has a single stratum, so means are enough.
    """
    level, base = outcomes[treated], outcomes[~treated]
    figures = dict(lost_level=level.isna().mean(axis=None), lost_base=base.isna().mean(axis=None))
    if any(figures.values()):
        figures["bound_low"] = (level.fillna(0).mean() - base.fillna(100).mean()).to_numpy()
        figures["bound_high"] = (level.fillna(100).mean() - base.fillna(0).mean()).to_numpy()
    return figures


def _fit(outcomes, treated, strata, clusters):
    """Regresses each outcome on `treated`, with an intercept for each stratum."""
    y, treated, clusters = outcomes.to_numpy(float), treated.to_numpy(), clusters.to_numpy()
    x = np.column_stack([treated, pd.get_dummies(strata)]).astype(float)
    coefficients = sm.OLS(y, x).fit().params
    bread = np.linalg.inv(x.T @ x)
    residual_maker = np.eye(len(x)) - x @ bread @ x.T
    members = [clusters == each for each in np.unique(clusters)]
    # Column g is (I - H)_g' A_g X_g (X'X)^-1 c, so its product with y is cluster g's score.
    weights = np.column_stack(
        [
            residual_maker[:, own] @ _inverse_root(residual_maker[own][:, own]) @ x[own] @ bread[0]
            for own in members
        ]
    )
    squares = (weights.T @ y) ** 2
    variance, roots = squares.sum(axis=0), np.linalg.eigvalsh(weights.T @ weights)
    df = roots.sum() ** 2 / (roots**2).sum()
    shares = np.array([treated[own].mean() for own in members])
    if np.isin(shares, (0, 1)).all():
        arms = [squares[shares == arm] for arm in (0, 1)]
        welch = variance**2 / sum(arm.sum(axis=0) ** 2 / (len(arm) - 1) for arm in arms)
        df = np.minimum(df, welch)
    estimate, se = coefficients[0], np.sqrt(variance)
    margin, p = stats.t.ppf(0.975, df) * se, 2 * stats.t.sf(abs(estimate / se), df)
    figures = dict(estimate=estimate, se=se, low=estimate - margin, high=estimate + margin, p=p)
    return pd.DataFrame(figures).assign(clusters=len(members), n=len(y))


def _inverse_root(matrix):
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-10
    return (vectors[:, kept] / np.sqrt(values[kept])) @ vectors[:, kept].T
