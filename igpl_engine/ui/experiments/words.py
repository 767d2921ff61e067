"""What each experiment's chart shows, and how it was measured."""

from typing import NamedTuple


class Words(NamedTuple):
    shows: str
    protocol: str


_RECIPES = (
    "IGPL+ uses its default recipe on every data set. IGPL and IGMC use their papers' recipes on the papers' "
    "four benchmarks, and elsewhere 10 epochs with a cap of 100."
)

_TUNING = (
    "The baselines' settings are chosen on a validation part of the training events, and IGPL+ is tuned on "
    "those events alone. A checkpoint is never tested on a table that it learned from."
)

WORDS = {
    "benchmark": Words(
        "How far each method's predicted ratings are from ratings that it never saw. Further left is better. "
        "A published method with \\* uses side information, which none of ours does.",
        "Flixster, Douban and YahooMusic use the splits of Monti et al., ML-100K uses `u1.base` and "
        "`u1.test`, and any other data set has a random tenth held out. Test ratings are never in the graph. "
        f"{_RECIPES} "
        "Published figures are copied from their sources and were not measured here. YahooMusic has only 533 "
        "test ratings, so differences below about 0.6 mean little there.",
    ),
    "sparsity": Words(
        "How each method's error grows when it has fewer ratings to learn from. The IGPL paper finds IGPL "
        "ahead of GC-MC below 80%.",
        "Keep the oldest 20, 40, 60, 80 and 100% of the training ratings, or a random part where there are "
        "no timestamps. Train on that part, use only it as the graph, and test on the whole test split. "
        "IGPL+, IGMC and IGPL use the default recipes of `igpl train`, not the papers' longer ones.",
    ),
    "transfer": Words(
        "The test RMSE of a model trained on one data set (row) and used without retraining on another "
        "(column). Bluer is closer to the best that any model reaches in that column.",
        "A model reads the training split of the column's data set as its graph, and no weight changes. IGPL "
        "and IGMC map each rating to their nearest level, and stretch their output over the new scale. IGPL+ "
        "fits one factor on that training split: how much of its correction to the damped biases to keep. "
        '"As shipped" is the default checkpoint; ML-100K shares films with its training data, though the '
        "model knows no film's identity. The tuned row is the exception: there, that checkpoint has trained "
        f"for a minute on the column's training split. {_RECIPES}",
    ),
    "new-users": Words(
        "How good the top 10 is for someone whom the method has never seen, given a little or most of their "
        "history. A whisker spans the folds.",
        "Users are split into five folds, and each method learns from four. Each user of the fifth reveals 5 "
        "ratings, 10 ratings or 80% of them, drawn at random, and gets a top 10 from the whole catalogue. "
        "Hidden ratings in the top quarter of the scale (4 stars or more) are relevant. Recall is the share "
        "of those that the list holds, and coverage the share of items on any of a fold's lists. EASE's "
        "input and penalty are picked for each column on a fifth of the training users. IGPL and IGMC train "
        "for 3 epochs and, as in the app, list only items with 20 ratings or more (fewer on sparse data). "
        "The shipped IGPL+ is left out on `ml-latest-small` and on the bundled data, which share users with "
        "its training data; ML-100K shares films with it.",
    ),
    "clicks": Words(
        "How well each method finds hidden clicks, check-ins and purchases, beside models that were trained "
        "for that table alone. Further right is better, and a whisker is the 95% interval.",
        "Every test user gets a list from all items. Gowalla and ML-1M use UltraGCN's splits and a top 20. "
        "Beauty and Sports hide each user's last item and use a top 10; the item before it is in the history "
        "but not in the graph. Any other table with times is split like those two, and one without has a "
        f"random tenth hidden. {_TUNING}",
    ),
    "by-time": Words(
        "How well each method foresees what people go on to like after one moment in time. Further right is "
        "better, and a whisker is the 95% interval.",
        "The last tenth of the events is hidden. Everyone with events on both sides of that moment gets a "
        "top 10 of the items that they had not met. A hidden event counts if it has a rating in the "
        f"top quarter of the scale, or no rating. {_TUNING}",
    ),
    "new-items": Words(
        "How well each method ranks items that nobody in the data has rated. Further right is better, and a "
        "whisker is the 95% interval.",
        "All events of the items from the last seven years are hidden. Each user who liked one gets a top 10 "
        "of the catalogue's items from those years. It needs an items' file with years and, for the "
        f"baseline, a popularity column. {_TUNING}",
    ),
    "ablations": Words(
        "What each idea is worth: one setting changes at a time. A dot to the right of the dotted line means "
        "that the change hurts.",
        "Each variant is trained and tested as in the benchmark, with one recipe setting changed. Genres are "
        "tried where items have them. With one seed, a difference of a few thousandths may be chance. "
        f"{_RECIPES}",
    ),
}
