"""Whom a list is for: the profile, several profiles together, or a user of the data set."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from igpl_engine.profiles.profile import Profile
from igpl_engine.recommend.filters import Filters
from igpl_engine.ui.recommend.steering import Steering, read_steering
from igpl_engine.ui.session import FIRST_PROFILE, Session
from igpl_engine.ui.users import chosen_user

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender


@dataclass(frozen=True, eq=False)
class Audience:
    """Recommend and Subgraphs both rank through this, so that Why? explains the list that was shown."""

    people: dict[str, Profile | str]  # by the name to show; a user of the data set is their id
    steering: Steering
    reads_unrated: bool  # whether the model learns from events with no rating
    listed: tuple[str, ...] = ()  # their own list, to be ranked whole

    @property
    def first(self) -> Profile | str:
        return next(iter(self.people.values()))

    @property
    def names(self) -> str:
        """For the middle of a sentence: "you and Ann"."""
        return " and ".join("you" if name == FIRST_PROFILE else name for name in self.people)

    @property
    def is_group(self) -> bool:
        return len(self.people) > 1

    @property
    def is_personal(self) -> bool:
        """If not, there is nothing to go on, and the list is of everyone's favourites."""
        return any(map(self.has_history, self.people.values()))

    def has_history(self, who: Profile | str) -> bool:
        return isinstance(who, str) or bool(who.ratings or (self.reads_unrated and who.seen))

    @property
    def pooled(self) -> Profile:
        """What any of the profiles has seen, wants or does not want."""
        seen, watchlist, dismissed = (
            set().union(*(getattr(one, name) for one in self._profiles))
            for name in ("seen", "watchlist", "dismissed")
        )
        return Profile(seen=seen, watchlist=watchlist, dismissed=dismissed)

    @property
    def question(self) -> tuple[Any, ...]:
        """Equal where the same recommender would give the same list."""
        said = [
            (one.ratings, one.seen, one.liked, one.times, one.watchlist, one.dismissed)
            for one in self._profiles
        ]
        return self.steering, list(self.people), said, self.listed

    def rank(
        self, recommender: "Recommender", length: int | None = None, reasons: bool = False
    ) -> pd.DataFrame:
        length, filters = length or self.steering.length, self.steering.filters
        if self.listed:
            if not (self.is_group and self.is_personal):
                return recommender.rank(self.first, self.listed, filters=filters, reasons=reasons)
            # As in one person's ranking, what somebody has refused stays in.
            people = {
                name: replace(who, dismissed=set())
                for name, who in zip(self.people, self._profiles, strict=True)
            }
            return recommender.recommend_together(people, len(self.listed), filters=filters, reasons=reasons)
        if not self.is_personal:
            return recommender.recommend(self.pooled, length, filters=filters)
        if self.is_group:
            return recommender.recommend_together(self.people, length, filters=filters, reasons=reasons)
        return recommender.recommend(self.first, length, filters=filters, reasons=reasons)

    def as_if(self, name: str, who: Profile, changed: str) -> Self:
        """With another history for one person. The `changed` item is not offered, even if it has left it."""
        filters = self.steering.filters
        if not filters.again:
            filters = filters.model_copy(update={"without": (*filters.without, changed)})
        return replace(
            self, people=self.people | {name: who}, steering=replace(self.steering, filters=filters)
        )

    @property
    def _profiles(self) -> list[Profile]:
        return [who for who in self.people.values() if isinstance(who, Profile)]


def read_audience(session: Session) -> Audience:
    people: dict[str, Profile | str]
    if session.is_for_user:
        user = chosen_user(session)
        people = {f"user {user}": user}
    else:
        people = {session.profile_name: session.profile}
        people |= {
            session.profiles[other]: session.store.load(other, session.dataset) for other in session.company
        }
    reads_unrated = not session.card().design.kind.needs_ratings
    steering = read_steering(session)
    if listed := session.ranked_items:
        filters = Filters(recency=steering.filters.recency).ranking(listed, session.has_ratings)
        steering = replace(steering, filters=filters, length=len(listed))
    return Audience(people, steering, reads_unrated, listed)
