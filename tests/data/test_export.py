import csv
import io

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from igpl_engine.data.export import to_csv
from igpl_engine.reading.cells import unguard


def test_text_is_guarded_and_numbers_are_not():
    frame = pd.DataFrame(
        {
            "title": ["=1+1", "-30-", "@home", " +1", "I, Robot", None],
            "=rating": [-9.281, 4.0, 0.1 + 0.2, np.nan, 1, 2],
            "year": pd.array([1995, None, -1, 1, 2, 3], "Int64"),
            "mixed": [-1, "-1", None, -2.5, "a", 'say "b"'],
            "kind": pd.Categorical(["=a", "b", None, "b", "b", "b"]),
        }
    )
    assert to_csv(frame).splitlines() == [
        "title,'=rating,year,mixed,kind",
        "'=1+1,-9.281,1995,-1,'=a",
        "'-30-,4,,'-1,b",
        "'@home,0.30000000000000004,-1,,",
        "' +1,,1,-2.5,b",
        '"I, Robot",1,2,a,b',
        ',2,3,"say ""b""",b',
    ]


def test_chunks_join_into_the_whole():
    frame = pd.DataFrame({"item": ["a", "b"], "score": np.float32([0.1, 2])})
    assert to_csv(frame[:0]) + to_csv(frame, header=False) == to_csv(frame) == "item,score\na,0.1\nb,2\n"


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.text("'=+-@ \t\r\n\",;aé"), min_size=1))
def test_any_text_reads_back_and_none_is_a_formula(texts):
    written = to_csv(pd.DataFrame({"text": texts, "n": 1}), header=False)
    cells = [row[0] for row in csv.reader(io.StringIO(written, newline=""))]
    assert [unguard(cell) for cell in cells] == texts
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
