import pytest

from igpl_engine import IgplError
from igpl_engine.data.profile_export import letterboxd_csv
from igpl_engine.profiles.lists import paste_list, read_list

ITEMS = ["8644", "1214", "51662"]
LIST_EXPORT = (
    'Letterboxd list export v7\nDate,Name,Tags,URL,Description\n2024-01-01,Heat,,x,"Mine,\n\nall mine"\n\n'
    'Position,Name,Year,URL,Description\n1,"I, Robot",2004,a,\n2,Alien,1979,b,\n3,300,2007,c,\n'
)


@pytest.mark.parametrize(
    "text",
    [
        "I, Robot\nAlien\n300\nAlien",
        "1. I, Robot (2004)\r\n\r\n2. Alien, 1979\r\n3. 300",
        "- I Robot\t2004\n- alien 1979\n- 51662",
        "I Robot, Alien, 300",
        "Title\tYear\nI, Robot\t2004\nAlien\t1979\n300\t2007",
        LIST_EXPORT,
    ],
)
def test_pasted_titles_keep_their_order(bundled, text):
    assert paste_list(text, bundled)[:2] == (ITEMS, [])


def test_what_matches_nothing_is_named(bundled):
    found = paste_list("Alien\nDune (2021)\nKing Kong\nDune (2021)", bundled)
    assert (found.items, found.missing) == (["1214"], ["Dune (2021)", "King Kong"])
    for nothing in " \n", None:
        with pytest.raises(IgplError, match="on each line"):
            paste_list(nothing, bundled)


def test_imdb_addresses(named):
    text = "https://www.imdb.com/title/tt0078748/?ref_=x\ntt0113277"
    assert paste_list(text, named("ml-latest-small")).items == ["1214", "6"]


def test_a_list_goes_to_letterboxd_and_back(bundled):
    assert read_list(LIST_EXPORT.encode(), bundled).items == ITEMS
    written = letterboxd_csv(["8644", "47"], bundled)
    assert written == 'Title,Year,imdbID\n"I, Robot",2004,\nSeven,1995,\n'
    assert read_list(written.encode(), bundled).items == ["8644", "47"]
    assert letterboxd_csv(["51372"], bundled).splitlines()[1] == "Great Performances Cats,1998,"
