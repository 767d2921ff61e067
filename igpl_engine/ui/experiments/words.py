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
    "those events alone. A checkpoint is never tested on events that it learned from."
)

_SHOPS = (
    "Complete Journey, a grocer's year, and online-retail are cut at the start of their day 334, and any "
    "other table where a tenth of its events are left. Of the grocer's households, all are in the graph, "
    "and only those with an odd id are tested, as the shipped model may have learned from the others."
)

METRICS = {
    "rmse": "RMSE is how far off a predicted rating typically is. Lower is better.",
    "ndcg": "NDCG is 1 if the hidden items head every list, and 0 if no list holds one. Higher is better.",
    "recall": "Recall is the share of the hidden items that a list holds. Higher is better.",
    "hr": "HR, the hit rate, is the share of the lists that hold the next click. Higher is better.",
    "mrr": "MRR gives 1 for the next click in first place, ½ in second, and so on. Higher is better.",
    "coverage": "Coverage is the share of the catalogue that is on anyone's list. Higher means more variety.",
}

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
        "How each method's error grows when it has fewer ratings to learn from. A lower line is better.",
        "Keep the oldest 20, 40, 60, 80 and 100% of the training ratings, or a random part where there are "
        "no timestamps. Train on that part, use only it as the graph, and test on the whole test split. "
        "IGPL+, IGMC and IGPL use the default recipes of `igpl train`, not the papers' longer ones.",
    ),
    "transfer": Words(
        "How far off the predicted ratings are when a model is trained on one data set (row) and used, with "
        "no retraining, on another (column). Lower is better, and bluer is closer to that column's best.",
        "A model reads the training split of the column's data set as its graph, and no weight changes. IGPL "
        "and IGMC map each rating to their nearest level, and stretch their output over the new scale. IGPL+ "
        "fits one factor on that training split: how much of its correction to the damped biases to keep. "
        '"As shipped" is the default checkpoint; ML-100K shares films with its training data, though the '
        "model knows no film's identity. The tuned row is the exception: there, that checkpoint has trained "
        f"for a minute on the column's training split. {_RECIPES}",
    ),
    "new-users": Words(
        "How good the top 10 is for someone whom the method has never seen, given a little or most of their "
        "history. A taller bar is better, and a whisker spans five groups of test users.",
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
        "top 10 of the items that they had not had. A hidden event counts if it has a rating in the "
        f"top quarter of the scale, or no rating. {_TUNING}",
    ),
    "next-basket": Words(
        "How well each method foresees a customer's next shopping, their usual items included. Further right "
        "is better, and a whisker is the 95% interval.",
        "Each customer gets a top 10, and what they bought on their first day after the cut counts. "
        f"{_SHOPS} {_TUNING}",
    ),
    "baskets": Words(
        "How well each method guesses the rest of a basket from three of its items. Further right is better, "
        "and a whisker is the 95% interval.",
        "Up to 3,000 baskets of four items or more are drawn from after the cut. A method sees three "
        f"items, and nothing of the customer. {_SHOPS} {_TUNING}",
    ),
    "sessions": Words(
        "How well each method foresees a visitor's next click, which may be a repeat. Further right is "
        "better, and a whisker is the 95% interval.",
        "Every beginning of a test session is a case, and 3,000 are drawn, where the published figures are "
        "of all. Each gets a top 20. On a table with no test split, each user's last event is hidden. "
        f"{_TUNING}",
    ),
    "new-items": Words(
        "How well each method ranks items that nobody in the data has rated. Further right is better, and a "
        "whisker is the 95% interval.",
        "The items of the last eight years lose all their events. Each user who liked three of those from "
        "the first seven, and has five older ones, gets a top 10 of them: from their whole history, and "
        f"from ten of its ratings. It needs an items' file with years. {_TUNING}",
    ),
    "ablations": Words(
        "What each part of a network is worth: how far off its predicted ratings are with that one part "
        "changed. Further left is better, so a dot to the right of the dotted line means that the change "
        "hurts.",
        "Each variant is trained and tested as in the benchmark, with one recipe setting changed. Genres are "
        "tried where items have them. With one seed, a difference of a few thousandths may be chance. "
        f"{_RECIPES}",
    ),
}
