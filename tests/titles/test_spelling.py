from hypothesis import given, settings
from hypothesis import strategies as st

from igpl_engine.titles import spelling

PIECES = (
    "The|the|A|l'|L’|, |,|: | |  |-| - |&|&amp;|;|'s|é|²|II|Two|part|No.|2|n|Heat|_|\t|...| or |presents|Les"
)


def check(texts):
    assert spelling.fold_all(texts) == list(map(spelling.fold, texts))
    assert spelling.spell_all(texts) == [" ".join(spelling.words(text)) for text in texts]


def test_the_quick_paths_agree_on_real_titles(bundled):
    check(bundled.items["title"].tolist())


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from(PIECES.split("|")), max_size=7).map("".join), min_size=20, max_size=40)
)
def test_the_quick_paths_agree_on_odd_titles(texts):
    check(texts)
