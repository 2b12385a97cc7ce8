"""Finds topics in free text by latent Dirichlet allocation, and draws their word clouds."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from wordcloud import WordCloud

from llm_bots.reporting import fonts
from llm_bots.reporting.figures import BLUE, panels

MIN_PASSAGES = 10
MAX_FITTED = 5000


@dataclass(frozen=True)
class Topics:
    #: The weight of each word (columns) in each topic (rows, from 1, the commonest first).
    words: pd.DataFrame
    #: The likeliest topic of each passage that has a word of the vocabulary.
    of_passage: pd.Series

    def top_words(self, topic: int, count: int = 8) -> pd.Series:
        return self.words.loc[topic].nlargest(count)


def fit_topics(passages: pd.Series, count: int, seed: int) -> Topics | None:
    """Fits `count` topics to the passages, or returns `None` if there is too little text."""
    if len(passages) < MIN_PASSAGES:
        return None
    # Imported here, since they take longer to load than most reports take to estimate.
    from sklearn.decomposition import LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(
        stop_words="english", token_pattern=r"\b[^\W\d_]{3,30}\b", min_df=2, max_features=2000
    )
    model = LatentDirichletAllocation(count, random_state=seed)
    # Sorted, so that the order of the files does not matter.
    fitted = passages.sort_values().sample(min(len(passages), MAX_FITTED), random_state=seed)
    try:
        counts = counter.fit_transform(fitted)
    except ValueError:  # no word occurs twice
        return None
    model.fit(counts)
    counts = counter.transform(passages)
    likeliest = pd.Series(model.transform(counts).argmax(axis=1), index=passages.index)
    likeliest = likeliest[counts.getnnz(axis=1) > 0]
    order = sorted(range(count), key=lambda topic: -(likeliest == topic).sum())
    words = pd.DataFrame(
        model.components_[order], range(1, count + 1), counter.get_feature_names_out()
    )
    return Topics(words, likeliest.map(lambda topic: order.index(topic) + 1))


def word_clouds(weights: list[tuple[str, pd.Series]], seed: int) -> list[Figure]:
    def draw(axes: Axes, words: pd.Series) -> None:
        needed, _ = fonts.fallbacks("".join(words.nlargest(30).index))
        cloud = WordCloud(
            font_path=fonts.path_of(needed[0]).path if needed else None,
            width=420,
            height=260,
            background_color="white",
            color_func=lambda *_, **__: BLUE,
            random_state=seed,
        )
        axes.imshow(cloud.generate_from_frequencies(words.nlargest(30).to_dict()).to_array())
        axes.set_axis_off()

    return panels(weights, draw, height=2.4)
