"""Everything that a page needs to know about the visitor and their choices, for one run of the page."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import streamlit as st

from igpl_engine.core.dataset import Dataset
from igpl_engine.data.library import Library
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.datasets.named import BUNDLED, FILMS, NAMED, film_sources
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import ARCHITECTURES, DEFAULT_MODEL, Card
from igpl_engine.networks.library import list_models, read_card
from igpl_engine.profiles.profile import Profile
from igpl_engine.ui import resources
from igpl_engine.ui.choices import Choices, scoped
from igpl_engine.ui.visitor import current_visitor
from igpl_engine.ui.waiting import wait_for
from igpl_engine.ui.words import Words, words_for

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

FIRST_PROFILE = "Me"
_Option = TypeVar("_Option")


class Session:
    """Get one from `setup_page`. A `choose_…` takes effect on the next run: call it from a widget's
    callback, or follow it with `st.rerun()`. Keep a page's own choices in `choices`.

    Read and write only through `store`, `library`, `models_dir`, `jobs_dir` and `folder`, which are this
    visitor's alone. `load_dataset` and `load_model` take server paths, so only the owner's text may go there.
    """

    def __init__(self) -> None:
        self.visitor = current_visitor()
        self.folder = self.visitor.folder
        if "choices" not in st.session_state:
            st.session_state.choices = Choices(self.folder / "choices.json")
        self.choices: Choices = st.session_state.choices
        self.store = ProfileStore(self.folder / "profiles.sqlite")
        self.library = Library(self.folder / "tables")
        self.models_dir, self.jobs_dir = self.folder / "models", self.folder / "jobs"
        self.is_owner = self.visitor.is_owner
        self.may_train = self.visitor.may("IGPL_ALLOW_TRAINING")
        self.may_download = self.visitor.may("IGPL_ALLOW_DOWNLOADS")
        self.went_without = False

    @cached_property
    def dataset_names(self) -> list[str]:
        """The installed named data sets, and then the visitor's saved tables."""
        named = [name for name, entry in NAMED.items() if entry.installed and name not in self._revisions]
        return [*named, *self._revisions]

    @cached_property
    def dataset_name(self) -> str:
        return self._chosen("dataset", self.dataset_names, BUNDLED if FILMS in self._revisions else FILMS)

    @cached_property
    def dataset(self) -> Dataset:
        return self.dataset_for(self.dataset_name)

    @property
    def revision(self) -> str | None:
        """Of the chosen data set, if it is a saved table."""
        return self._revisions.get(self.dataset_name)

    def dataset_for(self, name: str) -> Dataset:
        """Any of `dataset_names`, cached."""
        if name in self._revisions:
            return resources.saved_table(self.library.root, name, self._revisions[name])
        return resources.films(film_sources()) if name == FILMS else resources.named_dataset(name)

    def choose_dataset(self, name: str) -> None:
        self.choices.set(dataset=name)

    @property
    def words(self) -> Words:
        return words_for(self.dataset)

    @property
    def noun(self) -> str:
        return self.words.noun

    @cached_property
    def has_ratings(self) -> bool:
        """For the sidebar, which must be drawn even where the data set cannot be loaded."""
        with suppress(IgplError):
            return self.dataset.has_ratings
        return True

    @cached_property
    def models(self) -> dict[str, Path]:
        """The checkpoints that can read this data set, by name: the shipped, and then the visitor's own."""
        listed = self.all_models.items()
        return {name: path for name, path in listed if self.has_ratings or not _needs_ratings(path)}

    @cached_property
    def all_models(self) -> dict[str, Path]:
        listed = list_models(self.models_dir)
        self.choices.follow_models({name: _weights(listed[name]) for name in listed.keys() - ARCHITECTURES})
        return listed

    @cached_property
    def model_name(self) -> str:
        return self._chosen("model", self.models, DEFAULT_MODEL)

    @property
    def devices(self) -> dict[str, str]:
        return resources.devices(self.choices.get("device"))

    @property
    def device(self) -> str:
        return self._chosen("device", self.devices, "auto")

    @staticmethod
    def model_label(name: str) -> str:
        """As in "IGPL+". A visitor's own model goes by its name, so pass this through `plain`."""
        return ARCHITECTURES.get(name, name)

    def card(self, name: str | None = None) -> Card:
        """What a listed model, or else the chosen one, says about itself. It needs no torch."""
        return read_card(self._checkpoint(name))

    @property
    def recommender(self) -> "Recommender":
        """The chosen model on the chosen data set. The first use waits, and shows for what."""
        return self.recommender_for(self.model_name)

    def recommender_for(self, model: str, dataset: Dataset | None = None) -> "Recommender":
        """Any of `models`, cached, on the chosen data set or on another long-lived one."""
        return wait_for(self.start_loading(model, dataset))

    def recommender_if_ready(self) -> "Recommender | None":
        """For a page that never waits. If it `went_without`, it should draw itself again later."""
        future = self.start_loading()
        self.went_without |= not future.done()
        return None if self.went_without else future.result()

    def start_loading(self, model: str | None = None, dataset: Dataset | None = None) -> resources.Loading:
        return resources.recommender_soon(dataset or self.dataset, self._checkpoint(model), self.device)

    @cached_property
    def profiles(self) -> dict[int, str]:
        """The names by id. Key everything by the id, as another tab can rename a profile."""
        if not (profiles := self.store.profiles()):
            self.store.create(FIRST_PROFILE, exist_ok=True)
        return profiles or self.store.profiles()

    @cached_property
    def profile_id(self) -> int:
        if self.choices.get("profile_id") is None:
            self.choices.adopt_old(self.profiles)
        return self._chosen("profile_id", self.profiles, next(iter(self.profiles)))

    @property
    def profile_name(self) -> str:
        return self.profiles[self.profile_id]

    def choose_profile(self, name: str) -> None:
        self.choices.set(profile_id=self.store.id_of(name))

    @cached_property
    def profile(self) -> Profile:
        """The active profile, in the chosen data set's ids, as it was when this run first asked."""
        return self.store.load(self.profile_id, self.dataset)

    @property
    def is_for_user(self) -> bool:
        """Whether the list is for one of the data set's own users, and not for the profile."""
        return self.choices.get(scoped("for_user", self.dataset_name), False)

    @property
    def company(self) -> list[int]:
        """The other profiles that this profile's list is also for."""
        chosen = self.choices.get(scoped("company", of=self.profile_id), ())
        return [other for other in chosen if other in self.profiles]

    @property
    def ranked_items(self) -> tuple[str, ...]:
        """The person's own list, if that is what Recommend last showed."""
        saved = () if self.is_for_user else self.choices.get(scoped("ranked", self.dataset_name), ())
        return tuple(item for item in saved if item in self.dataset.item_ids)

    def remember_ranked(self, items: tuple[str, ...]) -> None:
        if items != self.ranked_items:
            self.choices.set(
                **{scoped("ranked", self.dataset_name): list(items), "picked_item": (None, None)}
            )

    @property
    def picked_item(self) -> str | None:
        """The item whose subgraph was last asked for, unless that was on another list."""
        scope, item = self.choices.get("picked_item", (None, None))
        return item if scope == self._list_scope and item in self.dataset.item_ids else None

    def pick_item(self, item: str | None) -> None:
        self.choices.set(picked_item=(self._list_scope, item))

    def open_subgraph(self, item: str) -> None:
        """Go to the Subgraphs page with this item picked. Not for use in a callback."""
        self.pick_item(item)
        st.switch_page("pages/1_Subgraphs.py")

    @cached_property
    def _revisions(self) -> dict[str, str]:
        return {table.name: table.revision for table in self.library.tables()}

    @property
    def _list_scope(self) -> list[object]:
        user = [self.choices.get(scoped("user", self.dataset_name))]
        people = user if self.is_for_user else [self.profile_id, *self.company]
        return [self.dataset_name, self.model_name, *people]

    def _chosen(self, name: str, options: Collection[_Option], default: _Option) -> _Option:
        return value if (value := self.choices.get(name)) in options else default

    def _checkpoint(self, name: str | None) -> Path:
        if (name := name or self.model_name) not in self.all_models:
            raise IgplError(f"There is no model {name!r}. Choose another in the sidebar.")
        return self.all_models[name]


def _weights(checkpoint: Path) -> str:
    with suppress(IgplError):
        return read_card(checkpoint).weights_hash
    return "damaged"


def _needs_ratings(checkpoint: Path) -> bool:
    with suppress(IgplError):  # a damaged one stays on offer, so that it can be deleted
        return read_card(checkpoint).design.kind.needs_ratings
    return False
