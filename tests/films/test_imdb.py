import gzip
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.datasets.downloads.installing import install
from igpl_engine.datasets.named import NAMED, listed
from igpl_engine.films.imdb import files
from igpl_engine.films.imdb.copies import copies, latest_copy
from igpl_engine.films.imdb.joining import with_imdb
from igpl_engine.reading.sources import Upload
from tests.stand_ins import TITLES, N, imdb_files

pytestmark = pytest.mark.usefixtures("host")
BASICS, RATINGS = "title.basics.tsv.gz", "title.ratings.tsv.gz"
TEXT = gzip.decompress(imdb_files()[BASICS])


def install_files(contents):
    install("imdb", *(Upload(name, content) for name, content in contents.items() if content is not None))
    return latest_copy().titles()


def films():
    return igpl.load_dataset("films").items.set_index("item")


def test_with_nothing_installed_films_is_the_bundled_data(bundled):
    dataset = igpl.load_dataset("films")
    assert (dataset.name, dataset.edition, dataset.catalogue) == ("films", "bundled", bundled.catalogue)
    assert dataset.fingerprint == bundled.fingerprint and dataset.items.equals(bundled.items)


def test_the_bundled_films_are_joined_by_title_and_year(bundled):
    install_files(imdb_files())
    dataset, items = igpl.load_dataset("films"), films()
    assert (dataset.edition, igpl.load_dataset().items.shape) == ("bundled+imdb", bundled.items.shape)
    assert dataset.ratings.equals(bundled.ratings)
    details = ["imdb_id", "runtime", "popularity", "directors"]
    assert items.loc[["1214", "6", "4973"], details].to_numpy().tolist() == [
        ["tt0000101", 117, 900_000, "Director One"],
        ["tt0000102", 170, 700_000, "Director Two"],
        ["tt0000104", 122, 800_000, ""],
    ]
    new = items[len(bundled.items) :]
    assert new[["title", "year", "genres", "directors"]].to_records().tolist() == [
        ("tt0000103", "Heat", 1972, "Comedy|Drama", "Director Two (2)"),
        ("tt30000001", "Tin Harbour", 2025, "Horror|Sci-Fi", "Director One|Director Four"),
        ("tt30000002", "The Long Thaw (Töväder)", 2024, "Children|Drama", ""),
        ("tt30000003", '"Quiet, Please', 2019, "Drama", "Director Five"),
        ("tt30000004", "NA", 2020, "", "Director Five"),
    ]
    assert items.loc["tt30000001", ["average_rating", "writers", "cast"]].tolist() == [
        7.1,
        "Director Four|nm0000009",
        'Actress Séven|Actor "Eight"',
    ]
    assert (listed()[0].name, listed()[0].last_year) == ("films", 2025)


@pytest.mark.parametrize(
    ("genres", "is_joined"), [("Action,Adventure,Fantasy", True), ("Documentary", False)]
)
def test_a_doubtful_title_is_joined_only_if_the_genres_agree(genres, is_joined):
    install_files(imdb_files([("tt0000105", "movie", "Star Wars", N, 0, 1977, 121, genres, 10**6, N)]))
    assert (films()["runtime"].notna()["260"], "tt0000105" not in films().index) == (is_joined, is_joined)


def test_an_id_counts_before_a_title_unless_imdb_has_dropped_it():
    rows = [
        ("1", "Another Name", None, "", "tt0000101"),
        ("2", "Heat", 1995, "Crime", "tt7777777"),
        ("3", "Heat", 1972, "Horror", "tt8888888"),
        ("4", "Too Few Votes", 2019, "Drama", "tt30000005"),
    ]
    mine = pd.DataFrame(rows, columns=["item", "title", "year", "genres", "imdb_id"]).astype(
        {"year": "Int64"}
    )
    items = with_imdb(mine, np.array([5, 500, 1, 1]), install_files(imdb_files()))
    assert items["imdb_id"][:4].tolist() == ["tt0000101", "tt0000102", "tt8888888", "tt30000005"]
    assert items.loc[0, ["title", "year", "genres"]].tolist() == ["Another Name", 1979, "Horror|Sci-Fi"]
    assert items["popularity"][3] == 999 and items["imdb_id"].is_unique


@pytest.mark.parametrize(
    ("ours", "theirs", "is_one_film"),
    [
        (("Paranormal Activity", 2009, "Horror"), ("Paranormal Activity", 2007, "Horror,Mystery"), True),
        (("The X-Files: Fight the Future", 1998, "Mystery"), ("The X Files", 1998, "Drama,Mystery"), True),
        (("Saw VII 3D - The Final Chapter", 2010, "Horror"), ("Saw 3D", 2010, "Horror"), True),
        (("Paranormal Activity", 2009, "Horror"), ("Paranormal Activity", 2007, "Documentary"), False),
        (("Alien Contamination", 1980, "Horror"), ("Contamination", 1980, "Horror"), True),
        (("Batman: Assault on Arkham", 2014, "Crime"), ("The Assault", 2014, "Crime"), False),
        (("The Hobbit", 1977, "Fantasy"), ("The Hobbit", 2012, "Fantasy"), False),
        (("Batman: Under the Red Hood", 2010, "Action"), ("Under the Hood", 2009, "Action"), False),
    ],
)
def test_a_film_that_the_sites_name_or_date_differently_appears_once(ours, theirs, is_one_film):
    title, year, genres = theirs
    titles = install_files(imdb_files([("tt0000105", "movie", title, N, 0, year, 90, genres, 5000, N)]))
    mine = pd.DataFrame([("1", *ours)], columns=["item", "title", "year", "genres"])
    assert len(with_imdb(mine, np.array([3]), titles)) == 2 - is_one_film


@pytest.mark.parametrize("sequel", ["Heat 3", "Heat - Part II"])
def test_imdbs_title_replaces_a_placeholder(sequel):
    ours = ["Untitled Alien Project", "2", sequel, "Amelie from Montmartre"]
    mine = pd.DataFrame({"item": list("1234"), "title": ours, "year": 2000, "genres": ""})
    mine["imdb_id"] = [row[0] for row in TITLES[:4]]
    items = with_imdb(mine, np.ones(4), install_files(imdb_files()))
    assert items["title"][:4].tolist() == ["Alien", "Heat", "Heat", ours[3]]


def test_three_files_are_enough_and_the_rest_can_follow():
    install_files(imdb_files() | {files.PRINCIPALS: None, files.NAMES: None})
    assert not latest_copy().has_people and "cast" not in films()
    assert films().loc["tt30000001", "directors"] == "nm0000001|nm0000004"
    install_files(imdb_files())
    assert latest_copy().has_people and films().loc["1214", "cast"] == "Actress Séven"


def test_the_best_installed_edition_is_used(tmp_path):
    for name, user in (("ml-latest-small", 7), ("ml-32m", 8)):
        folder = NAMED[name].folder
        folder.mkdir(parents=True)
        (folder / "movies.csv").write_text("movieId,title,genres\n6,Heat (1995),Crime\n9,Fly (1986),Drama\n")
        (folder / "links.csv").write_text("movieId,imdbId,tmdbId\n6,0000102,1\n9,0000900,2\n")
        (folder / "ratings.csv").write_text(f"userId,movieId,rating\n{user},6,4.5\n{user},9,2\n")
        dataset = igpl.load_dataset("films")
        assert (dataset.edition, list(dataset.user_ids)) == (name, [str(user)])
    install_files(imdb_files())
    assert films()["runtime"][["6", "tt0000101"]].tolist() == [170, 117]


@pytest.mark.slow
def test_the_cache_gives_the_same_and_follows_a_refresh(igpl_home):
    install_files(imdb_files())
    first, second = igpl.load_dataset("films"), igpl.load_dataset("films")
    pd.testing.assert_frame_equal(first.items, second.items)
    assert second.fingerprint == replace(first).fingerprint
    (kept,) = igpl_home.glob("cache/films/*/*")
    kept.write_bytes(kept.read_bytes()[:5000] + bytes(50) + kept.read_bytes()[5050:])
    pd.testing.assert_frame_equal(igpl.load_dataset("films").items, first.items)
    for number in (10, 11):
        install_files(imdb_files([*TITLES, (f"tt300000{number}", *TITLES[4][1:])]))
        assert films().index[-1] == f"tt300000{number}"
    assert len(copies()) == 2


@pytest.mark.parametrize(
    "changes",
    [
        {BASICS: None, "title.basics.tsv": TEXT},
        {BASICS: None, "title.basics.tsv (1).gz": gzip.compress(TEXT), f"{BASICS}.crdownload": b"half"},
        {BASICS: b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n")},
        {BASICS: TEXT.rstrip()},
        {BASICS: TEXT + b"tt5\tmovie\ttoo short\n" + TEXT.splitlines(keepends=True)[1]},
    ],
    ids=["unpacked", "second copy", "windows", "no last newline", "broken and repeated rows"],
)
def test_files_as_people_have_them(changes):
    pd.testing.assert_frame_equal(install_files(imdb_files() | changes), install_files(imdb_files()))


def test_blocks_may_end_anywhere_and_a_folder_gives_its_newest_copies(monkeypatch, tmp_path):
    whole = install_files(imdb_files())
    monkeypatch.setattr(files, "_BLOCK", 37)
    for name, content in (imdb_files() | {"title.basics (1).tsv.gz": b"old"}).items():
        (tmp_path / name).write_bytes(content)
    os.utime(tmp_path / "title.basics (1).tsv.gz", (1, 1))
    install("imdb", tmp_path)
    pd.testing.assert_frame_equal(latest_copy().titles(), whole)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({RATINGS: None}, "title.ratings.tsv.gz must be among"),
        ({BASICS: gzip.compress(TEXT)[:-30]}, "basics.tsv.gz is damaged"),
        ({BASICS: TEXT[:-30]}, "ends within a row"),
        ({BASICS: TEXT + b"a\tb\n" * 50}, "too few or too many cells"),
        ({BASICS: b"<html>Access denied</html>"}, "lacks IMDb's column tconst"),
        ({BASICS: TEXT.splitlines()[0]}, "no rows"),
        ({RATINGS: b"tconst\taverageRating\tnumVotes\ntt1\t7\t5000\n"}, "no film in common"),
        ({RATINGS: b"tconst\taverageRating\tnumVotes\ntt0000101\t7\t50\n"}, "no film with enough votes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_and_the_installed_films_stay(changes, message):
    install_files(imdb_files())
    before = copies()
    with pytest.raises(igpl.IgplError, match=message):
        install_files(imdb_files() | changes)
    assert copies() == before


def test_a_damaged_copy_says_how_to_mend_it():
    install_files(imdb_files())
    latest_copy().path.write_bytes(b"nothing")
    assert listed()[0].last_year == 2016
    with pytest.raises(igpl.IgplError, match="igpl datasets download imdb"):
        films()
    install_files(imdb_files())
    assert "tt30000001" in films().index


def test_a_table_saved_as_films_before_that_was_a_name_still_opens(monkeypatch):
    table = igpl.load_dataset(b"user,item,rating\nann,x,4\nbob,x,2\n")
    with pytest.raises(igpl.IgplError, match="built-in"):
        Library().save("films", table)
    with monkeypatch.context() as patch:
        patch.setattr("igpl_engine.data.library.NAMED", {})
        Library().save("films", table)
    Library().add_ratings("films", b"user,item,rating\ncy,x,3\n")
    assert len(igpl.load_dataset("films").ratings) == 3
    Library().delete("films")
    assert len(igpl.load_dataset("films").ratings) == 100_004
