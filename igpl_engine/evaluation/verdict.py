"""Whether a model is ahead of the baselines, in words. Only a paired difference decides that."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from igpl_engine.evaluation.intervals import Interval, Sample

BETTER, LEVEL, WORSE, NO_VERDICT = "better", "level", "worse", "none"
RMSE, NDCG = "rmse", "ndcg"
ENOUGH_CASES = 30  # with fewer, the intervals themselves cannot be trusted
_WORDS = {NDCG: ("Its lists are", "NDCG@10"), RMSE: ("Its ratings are", "RMSE")}
ADVICE = {
    BETTER: "The model can be used as it is.",
    LEVEL: "The model can be used as it is, though no gain over the simple rivals shows on this data.",
    WORSE: "Training it on this data may help.",
}
UNKNOWN_PAST = (
    "There is no verdict. This model, or one that it started from, was saved by 0.1.0 with no account of its "
    "training pairs, so it may have learned from the hidden ones. Train it again from a shipped model."
)
LEARNED = (
    "There is no verdict: the model learned from this data, and did not leave these events out. "
    "The figures are those of the simple rivals alone."
)


class Comparison(NamedTuple):
    metric: str
    rival: str
    lead: Interval  # above 0 where the model is better

    @property
    def outcome(self) -> str:
        return BETTER if self.lead.low > 0 else WORSE if self.lead.high < 0 else LEVEL

    def __str__(self) -> str:
        subject, unit = _WORDS[self.metric]
        relation = {BETTER: "better than", LEVEL: "not clearly different from", WORSE: "worse than"}
        low, value, high = sorted(-one if self.metric == RMSE else one for one in self.lead)
        digits = 3 if high - low > 0.01 else 4
        return (
            f"{subject} {relation[self.outcome]} those of {self.rival}: the difference in {unit} is "
            f"{value:+.{digits}f} ({low:+.{digits}f} to {high:+.{digits}f})."
        )


def compare(metric: str, model: Sample, baselines: Mapping[str, Sample]) -> Comparison:
    """With the best baseline that clearly beats the model, if there is one, and else with the best."""
    comparisons = (Comparison(metric, label, model.lead_over(one)) for label, one in baselines.items())
    return min(comparisons, key=lambda one: (one.outcome != WORSE, one.lead.value))


def outcome_of(outcomes: Iterable[str]) -> str:
    """Being behind in any metric or task outweighs a lead in another."""
    found = set(outcomes)
    return next((one for one in (WORSE, BETTER, LEVEL) if one in found), NO_VERDICT)


def too_few(ratings: int, lists: int, noun: str) -> str:
    counts = f"{ratings:,} ratings and " * bool(ratings) + f"the lists of {lists:,} {noun}"
    return (
        f"There is no verdict: the data is too sparse to tell, as only {counts} could be judged. "
        f"It takes about {ENOUGH_CASES} {noun}."
    )
