"""Everything that a page needs to know about the visitor and their choices, for one run of the page."""

from concurrent.futures import Future, wait
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from igpl_engine.core.dataset import Dataset
from igpl_engine.data.library import Library
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.datasets.named import BUNDLED, NAMED
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import ARCHITECTURES, DEFAULT_MODEL, Card
from igpl_engine.networks.library import list_models, read_card
from igpl_engine.profiles.profile import Profile
from igpl_engine.ui import resources
from igpl_engine.ui.choices import Choices
from igpl_engine.ui.visitor import current_visitor

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

FIRST_PROFILE = "Me"
WAKING = "Waking the network. The very first launch compiles it, which takes about half a minute."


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
        self.is_dark = st.context.theme.type == "dark"
        self.went_without = False

    @cached_property
    def dataset_names(self) -> list[str]:
        """The installed named data sets, and then the visitor's saved tables."""
        return [name for name, entry in NAMED.items() if entry.installed] + list(self._revisions)

    @cached_property
    def dataset_name(self) -> str:
        return self._chosen("dataset", self.dataset_names, BUNDLED)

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
        return resources.named_dataset(name)

    def choose_dataset(self, name: str) -> None:
        self.choices.set(dataset=name)

    @property
    def noun(self) -> str:
        return "film" if self.dataset.is_films else "item"

    @cached_property
    def models(self) -> dict[str, Path]:
        """The checkpoints by name: the shipped ones, and then the visitor's own."""
        return list_models(self.models_dir)

    @cached_property
    def model_name(self) -> str:
        return self._chosen("model", list(self.models), DEFAULT_MODEL)

    @property
    def device(self) -> str:
        return self._chosen("device", list(resources.devices()), "auto")

    @staticmethod
    def model_label(name: str) -> str:
        """As in "IGPL+". A visitor's own model goes by its name, so pass this through `plain`."""
        return ARCHITECTURES.get(name, name)

    def card(self, name: str | None = None) -> Card:
        """What a listed model, or else the chosen one, says about itself. It needs no torch."""
        return read_card(self._checkpoint(name))

    @property
    def recommender(self) -> "Recommender":
        """The chosen model on the chosen data set. The first use waits for torch, under a spinner."""
        return self.recommender_for(self.model_name)

    def recommender_for(self, model: str, dataset: Dataset | None = None) -> "Recommender":
        """Any of `models`, cached, on the chosen data set or on another long-lived one."""
        future = self.start_loading(model, dataset)
        if not future.done():
            with st.spinner(WAKING, show_time=True):
                wait([future])
        return future.result()

    def recommender_if_ready(self) -> "Recommender | None":
        """For a page that never waits. If it `went_without`, it should draw itself again later."""
        future = self.start_loading()
        self.went_without |= not future.done()
        return None if self.went_without else future.result()

    def start_loading(
        self, model: str | None = None, dataset: Dataset | None = None
    ) -> "Future[Recommender]":
        return resources.recommender_soon(dataset or self.dataset, self._checkpoint(model), self.device)

    @cached_property
    def profile_names(self) -> list[str]:
        return self.store.names() or [self.store.create(FIRST_PROFILE, exist_ok=True)]

    @cached_property
    def profile_name(self) -> str:
        return self._chosen("profile", self.profile_names, self.profile_names[0])

    @cached_property
    def profile(self) -> Profile:
        """The active profile, in the chosen data set's ids, as it was when this run first asked."""
        return self.store.load(self.profile_name, self.dataset)

    @property
    def picked_item(self) -> str | None:
        """The item whose subgraph was last asked for, if it is one of this data set's."""
        catalogue, item = self.choices.get("picked_item", (None, None))
        return item if catalogue == self.dataset.catalogue and item in self.dataset.item_ids else None

    def pick_item(self, item: str | None) -> None:
        self.choices.set(picked_item=(self.dataset.catalogue, item))

    def open_subgraph(self, item: str) -> None:
        """Go to the Subgraphs page with this item picked. Not for use in a callback."""
        self.pick_item(item)
        st.switch_page("pages/1_Subgraphs.py")

    @cached_property
    def _revisions(self) -> dict[str, str]:
        return {table.name: table.revision for table in self.library.tables()}

    def _chosen(self, name: str, options: list[str], default: str) -> str:
        return value if (value := self.choices.get(name)) in options else default

    def _checkpoint(self, name: str | None) -> Path:
        if (name := name or self.model_name) not in self.models:
            raise IgplError(f"There is no model {name!r}. Choose another in the sidebar.")
        return self.models[name]
