"""Cold items: those whose genres, brand or people are most like those of what a person liked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from igpl_engine.core.columns import IMDB_ID, ITEM, TITLE
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.prepared import derived
from igpl_engine.graph.history import History
from igpl_engine.methods.matrices import history_matrix
from igpl_engine.methods.method import Method
from igpl_engine.methods.registry import register


@register
@dataclass(eq=False)
class SharedAttributes(Method):
    """The summed cosines of TF-IDF vectors, which have an entry for each value of each text column."""

    name, label, about = "shared-attributes", "Shared attributes", "By what the items have in common"
    tasks = frozenset({"cold"})

    def obstacle(self, dataset: Dataset) -> str:
        return "" if _attribute_columns(dataset) else "needs genres or other attributes in the items' file"

    def fit(self, dataset: Dataset) -> None:
        size, parts = len(dataset.items), []
        for column in _attribute_columns(dataset):
            values = dataset.items[column].reset_index(drop=True).str.split("|").explode().dropna()
            values = values[values != ""]
            codes, names = pd.factorize(values)
            rarity = np.log((size + 1) / np.bincount(codes))
            parts.append(sparse.csr_array((rarity[codes], (values.index, codes)), (size, len(names))))
        vectors = sparse.hstack(parts, format="csr")
        self.vectors = sparse.csr_array(vectors / np.sqrt((vectors * vectors).sum(1) + 1e-9)[:, None])

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        tastes = history_matrix(self.dataset, histories, "liked") @ self.vectors
        return (self.vectors @ tastes.T).toarray().T


@derived
def _attribute_columns(dataset: Dataset) -> list[str]:
    texts = dataset.items.select_dtypes(["str", "object"]).drop(
        columns=[ITEM, TITLE, IMDB_ID], errors="ignore"
    )
    return [name for name in texts if (texts[name].fillna("") != "").any()]
