"""Which events each task hides, and which of those a model may have learned from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.hashing import id_hashes
from igpl_engine.core.held_out import usually_held_out
from igpl_engine.core.repeats import joined, shares_a_pair
from igpl_engine.errors import IgplError
from igpl_engine.evaluation import splits
from igpl_engine.evaluation.cases import ListCases
from igpl_engine.evaluation.splits import Split
from igpl_engine.evaluation.tasks import TASKS
from igpl_engine.evaluation.verdict import ENOUGH_CASES
from igpl_engine.methods.method import NEW
from igpl_engine.networks.learned import Memory
from igpl_engine.recommend.people import known_person

MOST_LEFT_OUT = 0.2  # without more of the hidden events, a figure could not be set beside any other
_USERS_LOOKED_AT = 300


def has_learned_the_test(memory: Memory, split: Split) -> bool:
    """Only pairs that are new to the graph can tell, as a repeat was learned in any case."""
    return (
        memory.overlap(split.known, split.hidden.take(~shares_a_pair(split.hidden, split.known.arrays))) > 0
    )


class Hiding:
    """`dataset` is the `table` with any table of test events as its test split."""

    def __init__(
        self, dataset: Dataset, table: Dataset, memory: Sequence[Memory], seed: int, of_everyone: bool
    ) -> None:
        self.dataset, self.table, self.memory = dataset, table, memory
        self.seed, self.of_everyone = seed, of_everyone
        self.is_complete = all(one.complete for one in memory)
        self._learned = np.any(
            [np.zeros(len(table.arrays), bool), *(one.may_know(table) for one in memory)], 0
        )
        self._splits: dict[str, Split] = {}
        self._learned_splits: set[str] = set()

    def cases(self, name: str, chosen: str | None, is_wanted: bool, most: int) -> ListCases | None:
        """On the `chosen` split, or else on the first of the task's own that has enough of them.

        None for a task that the chosen split cannot serve, unless the task `is_wanted` by name.
        """
        task = TASKS[name]
        if chosen in task.splits and (name == NEW or self._has_order(chosen, name)):
            return task.cases(self._split(chosen), most, self.seed)
        if chosen and (not is_wanted or self.dataset is not self.table):
            if is_wanted:
                raise IgplError(
                    f"The test events have no times or baskets, which the task {name} needs.", "test"
                )
            return None
        is_timeless = name == NEW and self.dataset.has_ratings and not self._follows_time()
        kinds = ["random"] if is_timeless else task.splits[1:]
        found = []
        for kind in kinds:
            with suppress(IgplError):  # it lacks what that split goes by
                found.append(task.cases(self._split(kind), most, self.seed))
            if found and len(found[-1]) >= min(ENOUGH_CASES, most):
                break
        return max(found, key=len) if found else task.cases(self._split(kinds[-1]), most, self.seed)

    def is_learned(self, split: Split) -> bool:
        """Whether a model may have learned from too many of its hidden events to be judged on the rest."""
        return split.name in self._learned_splits

    def _follows_time(self) -> bool:
        """Whether people rate as they go. Their lists then say what comes next, and would miss random pairs.

        Of those who rate in bulk, few have ratings on both sides of a moment.
        """
        dataset = self.dataset
        if usually_held_out(dataset).after is None:
            return False
        users = np.unique(dataset.arrays.users)
        some = users[np.argsort(id_hashes(dataset)[0][users])[:_USERS_LOOKED_AT]]
        recency = np.mean([known_person(dataset, user).history.recency for user in some])
        return bool(recency > 0.5) and not self.is_learned(self._split("time"))

    def _has_order(self, kind: str, task: str) -> bool:
        test = self.dataset.test_arrays
        if kind != "test" or test is None or task == "cold":
            return True
        return test.timestamps is not None or (task == "basket" and test.baskets is not None)

    def _split(self, kind: str) -> Split:
        if kind not in self._splits:
            split = self._unlearned(self._whole(kind), kind)
            if not split.known.arrays:
                raise IgplError(
                    f"That leaves no events of {self.dataset.name} to learn from. Split it another way.",
                    "split",
                )
            # An item with no event at all could never be a hit, whichever list it is on.
            events = joined(split.known.arrays, split.hidden)
            self._splits[kind] = replace(
                split, candidates=np.bincount(events.items, None, len(split.known.items)) > 0
            )
        return self._splits[kind]

    def _whole(self, kind: str) -> Split:
        dataset = self.dataset
        if kind == "last":
            return splits.last_events(dataset, self.of_everyone)
        if kind == "random":
            return splits.at_random(dataset, self.seed)
        if kind == "years":
            if (year := usually_held_out(dataset).from_year) is None:
                raise IgplError(f"The items of {dataset.name} have no years, so none can count as new.")
            return splits.new_items(dataset, year)
        return {"time": splits.by_time, "test": splits.given_test, "baskets": splits.some_baskets}[kind](
            dataset
        )

    def _unlearned(self, split: Split, kind: str) -> Split:
        if split.rows is not None:
            learned = self._learned[split.rows]
        elif any(has_learned_the_test(one, split) for one in self.memory):
            learned = np.ones(len(split.hidden), bool)
        else:  # a rated test pair that is in the table too is the same event
            learned = (
                shares_a_pair(split.hidden, self.table.arrays.take(self._learned)) & self.dataset.has_ratings
            )
        if np.count_nonzero(learned) <= MOST_LEFT_OUT * len(learned):
            return split.ignoring(learned)
        if kind == "random" and (other := splits.at_random(self.dataset, self.seed, ~self._learned)).hidden:
            return replace(other, name="random pairs of those that the model left out")
        self._learned_splits.add(split.name)
        return split
