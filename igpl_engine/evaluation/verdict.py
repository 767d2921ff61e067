"""Whether a model is ahead of the baselines, in words. Only a paired difference decides that."""

from collections.abc import Mapping
from typing import NamedTuple

from igpl_engine.evaluation.intervals import Interval, Sample

BETTER, LEVEL, WORSE, NO_VERDICT = "better", "level", "worse", "none"
RMSE, NDCG = "rmse", "ndcg"
_WORDS = {NDCG: ("Its lists are", "NDCG@10"), RMSE: ("Its ratings are", "RMSE")}
_ADVICE = {
    BETTER: "The model can be used as it is.",
    LEVEL: "The model can be used as it is, though no gain over the baselines shows on this data.",
    WORSE: "Training it on this data may help.",
}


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


def conclude(comparisons: list[Comparison]) -> tuple[str, str]:
    """The outcome and the verdict. Being behind in either metric outweighs a lead in the other."""
    outcomes = {comparison.outcome for comparison in comparisons}
    outcome = next(one for one in (WORSE, BETTER, LEVEL) if one in outcomes)
    return outcome, " ".join([*map(str, comparisons), _ADVICE[outcome]])
