import numpy as np
import pandas as pd
import pytest

from igpl_engine import load_dataset
from tests.reading.test_table import SAMPLES, load, rows, workbook

LONG = [["ann", "Alien", 5], ["ann", "Jaws", 1], ["bob", "Heat", 2], ["bob", "Jaws", 4], ["cy", "Alien", 3]]
WIDE = pd.DataFrame(LONG, columns=["user", "item", "rating"]).pivot(
    index="user", columns="item", values="rating"
)
FORMS = {
    "blanks": WIDE.to_csv(),
    "zeros": WIDE.fillna(0).to_csv(),
    "dashes and semicolons": WIDE.to_csv(sep=";", decimal=",", na_rep="-"),
    "no corner": WIDE.rename_axis(None).to_csv(),
    "an unknown corner": WIDE.rename_axis("wie").to_csv(),
    "items down the side": WIDE.T.to_csv(),
    "a title and totals": "Survey\n" + WIDE.assign(Total=9).to_csv() + "Total,8,2,5,15",
    "a frame": WIDE,
    "xlsx": workbook(Sheet=WIDE.reset_index()),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_matrix_is_read_cell_by_cell(form):
    dataset = load(FORMS[form])
    assert sorted(rows(dataset)) == LONG == sorted(dataset.events.to_numpy().tolist())
    assert "Read as a matrix" in dataset.report.notes[0]


def test_the_samples():
    wide = load_dataset(SAMPLES / "wide-matrix.csv")
    assert (len(wide.ratings), rows(wide)[:2]) == (16, [["1", "1", 5], ["1", "2", 3]])
    assert rows(load_dataset(SAMPLES / "pandas-default-index.csv"))[::3] == [
        ["11", "501", 3],
        ["11", "502", 2],
    ]


def test_zeros_markers_and_ones():
    assert len(load(FORMS["zeros"], scale=(0, 5)).ratings) == 9
    assert len(load(WIDE.fillna(99).to_csv(), unrated=99).events) == 5
    clicks = load(WIDE.notna().astype(int).to_csv())
    assert (clicks.has_ratings, rows(clicks)) == (False, [row[:2] for row in LONG])


def test_a_matrix_with_thousands_of_columns():
    cells = np.random.default_rng(0).integers(-40, 6, (300, 2_000)).clip(0)
    dataset = load(pd.DataFrame(cells).to_csv())
    assert dataset.arrays.values.tolist() == cells[cells > 0].tolist()


def test_a_long_table_with_unknown_headings_is_no_matrix():
    assert rows(load("wie,wat,cijfer,dag\n1,7,4,2024-01-02\n2,7,3,2024-01-03"))[0][:3] == ["1", "7", 4]
