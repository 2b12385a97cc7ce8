"""Makes one unit of all the seats that were dealt the same row of a table of respondents."""

import pandas as pd

from llm_bots.results.values import as_texts


def respondents_in(rows: pd.DataFrame) -> pd.Series:
    """Names each row's respondent by their traits. A seat that has none is its own."""
    names = pd.Series("", rows.index, dtype=object)
    for column in sorted(name for name in rows if name.startswith("trait_")):
        cells = as_texts(rows[column])
        names += (f"|{column}=" + cells).where(cells != "", "")
    return names.mask(names == "", rows["session_code"] + "/" + rows["participant_code"])


def by_respondent(clusters: pd.Series, respondents: pd.Series) -> pd.Series:
    """Puts the respondent in the place of each cluster that holds no other."""
    is_alone = respondents.groupby(clusters).transform("nunique") == 1
    return clusters.mask(is_alone & respondents.str.startswith("|"), respondents)
