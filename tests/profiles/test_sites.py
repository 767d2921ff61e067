import json
from dataclasses import replace

import pandas as pd
import pytest

from igpl_engine import IgplError, load_dataset, read_profile
from igpl_engine.core.questions import Question
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.profiles.importing import WhichList
from igpl_engine.profiles.lists import read_list
from igpl_engine.reading.sources import Upload
from tests.profiles.test_importing import LETTERBOXD, SAMPLES, table, zipped

GATTACA, JUMANJI, TWISTER, HEAT, ALIEN, INCEPTION, FARGO = "1653", "2", "736", "6", "1214", "79132", "608"
NETFLIX = (SAMPLES / "netflix-Ratings.csv").read_text()
EXPORT = {
    "ratings.csv": f"{LETTERBOXD},Rating\n2020-01-01,Alien,1979,a,4",
    "diary.csv": f"{LETTERBOXD},Rating,Watched Date\n2021-01-02,Alien,1979,entry,2,2021-01-01",
    "watched.csv": f"{LETTERBOXD}\n2020-01-01,Alien,1979,a\n2020-02-01,Heat,1995,h\n2020-03-01,Fargo,1996,f",
    "watchlist.csv": f"{LETTERBOXD}\n2019-01-01,Jumanji,1995,j\n2019-01-01,Alien,1979,a",
    "likes/films.csv": f"{LETTERBOXD}\n2020-02-02,Heat,1995,h",
    "likes/reviews.csv": "Date,Content\n2020-01-01,r",
    "profile.csv": b"\xff",
    "deleted/diary.csv": f"{LETTERBOXD},Rating,Watched Date\n2021-01-02,Twister,1996,t,2,2021-01-01",
}


def seconds(date):
    return int(pd.Timestamp(date).timestamp())


def trakt(title, year, kind="movie", **more):
    return {"type": kind, kind: {"title": title, "year": year, "ids": {"trakt": year}}, **more}


@pytest.mark.parametrize(
    ("sample", "ratings", "statuses"),
    [
        ("rating10-low.csv", {GATTACA: 2.5, JUMANJI: 1.5, TWISTER: 2}, {}),
        ("ratings10-from-trakt.csv", {GATTACA: 4.5, JUMANJI: 2}, {}),
        ("letterboxd-zero.csv", {GATTACA: 4.5, TWISTER: 3}, {"seen but unrated": 1}),
        ("newest-first.csv", {GATTACA: 5, JUMANJI: 3}, {}),
        ("same-name-same-year.csv", {}, {"check this": 2}),
        ("netflix-Ratings.csv", {INCEPTION: 5, FARGO: 4, TWISTER: 1.5}, {}),
        ("trakt.csv", {HEAT: 4.5, ALIEN: 2}, {"TV": 1}),
        ("trakt-ratings-movies.json", {HEAT: 4.5, ALIEN: 2}, {}),
        ("simkl.csv", {INCEPTION: 4.5}, {"watchlist": 1}),
    ],
)
def test_the_sites_layouts(bundled, sample, ratings, statuses):
    profile = read_profile((SAMPLES / sample).read_bytes(), bundled)
    assert profile.ratings == ratings
    assert profile.counts() == ({"matched": len(ratings)} if ratings else {}) | statuses


def test_a_letterboxd_export_in_every_form(bundled, tmp_path):
    for name, text in EXPORT.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    paths = [tmp_path / name for name in EXPORT]
    uploads = [Upload(path.name, path.read_bytes()) for path in paths[:-1]]
    for source in zipped(EXPORT), tmp_path, paths, uploads[::-1]:
        profile = read_profile(source, bundled)
        assert (profile.ratings, profile.seen, profile.liked) == ({ALIEN: 4}, {HEAT, FARGO}, {HEAT})
        assert profile.watchlist == {JUMANJI}
        assert profile.times[FARGO] == seconds("2020-03-01")
        assert profile.counts() == {"seen but unrated": 2, "matched": 1, "watchlist": 1}
    with pytest.raises(IgplError, match=r"Two files are named diary\.csv"):
        read_profile([*uploads, Upload("diary.csv", paths[-1].read_bytes())], bundled)


def test_trakts_zip(bundled):
    files = {
        "ratings-movies-1.json": [trakt("Heat", 1995, rating=9, rated_at="2020-01-01T10:00:00.000Z")],
        "ratings-movies-2.json": [trakt("Alien", 1979, rating=4)],
        "ratings-shows.json": [trakt("Fargo", 2014, "show", rating=10)],
        "watched-movies.json": [trakt("Twister", 1996, plays=2, last_watched_at="2021-01-01T00:00:00Z")],
        "lists-watchlist.json": [trakt("Jumanji", 1995, listed_at="2021-01-01T00:00:00Z")],
        "lists-favorites.json": [],
        "collection-movies.json": [trakt("Gattaca", 1997)],
        "user-profile.json": {"username": "someone", "name": "Paul"},
    }
    profile = read_profile(zipped({f"me/{name}": json.dumps(rows) for name, rows in files.items()}), bundled)
    assert (profile.ratings, profile.seen, profile.watchlist) == ({HEAT: 4.5, ALIEN: 2}, {TWISTER}, {JUMANJI})
    assert profile.times == {HEAT: seconds("2020-01-01 10:00"), TWISTER: seconds("2021-01-01")}
    assert (profile.source, profile.counts()["TV"]) == ("Trakt", 1)


def test_simkls_json_backup(bundled):
    def row(kind, title, year, **more):
        return {kind: {"title": title, "year": year, "ids": {"simkl": year}}, **more}

    backup = {
        "shows": [row("show", "Fargo", year, status="watching") for year in range(2010, 2015)],
        "anime": [
            row("show", "Akira", 1988, anime_type="movie", status="completed", user_rating=10),
            row("show", "Cowboy Bebop", 1998, anime_type="tv", status="completed", user_rating=10),
        ],
        "movies": [
            row("movie", "Heat", 1995, status="completed", user_rating=9),
            row("movie", "Alien", 1979, status="plantowatch", user_rating=None),
        ],
    }
    profile = read_profile(json.dumps(backup).encode(), bundled)
    assert (profile.source, profile.ratings, profile.watchlist) == ("Simkl", {HEAT: 4.5, "1274": 5}, {ALIEN})
    assert profile.counts()["TV"] == 6


def test_netflix_asks_whose_rows_to_read(bundled):
    viewed = (
        "Profile Name,Start Time,Duration,Attributes,Title,Supplemental Video Type\n"
        "Kids,2021-01-01 10:00:00,01:40:00,,Gattaca,\nKids,2021-01-01 10:00:00,00:00:40,,Alien,\n"
        "Kids,2021-01-01 10:00:00,00:12:00,,Heat,TRAILER\n"
        "Kids,2021-01-01 10:00:00,00:50:00,,Fargo: Season 1: One (Episode 1),\n"
        "Kids,2021-01-02 10:00:00,00:50:00,,Fargo: Season 1: Two (Episode 2),"
    )
    rated = (
        NETFLIX + "Kids,Jumanji,star,4,,TV,2016-01-01 10:00:00,\nKids,Heat,thumb,,0,TV,2021-01-01 10:00:00,"
    )
    account = zipped(
        {"CONTENT_INTERACTION/Ratings.csv": rated, "CONTENT_INTERACTION/ViewingActivity.csv": viewed}
    )
    with pytest.raises(Question, match="whose") as asked:
        read_profile(account, bundled)
    assert asked.value.answers == {"Kids": {"person": "Kids"}, "Paul": {"person": "Paul"}}
    kids = read_profile(account, bundled, person="kids")
    assert (kids.ratings, kids.seen, kids.counts()["TV"]) == ({JUMANJI: 4}, {GATTACA}, 1)
    with pytest.raises(IgplError, match="no 'Ann'"):
        read_profile(account, bundled, person="Ann")


@pytest.mark.parametrize("name", ["unwatched.csv", "watchlist.csv", "watched.csv", "ratings.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "Alien\nHeat (1995)",
        "title,rating\nAlien,\nHeat,",
        "Position,Const,Title,Year,Your Rating\n1,tt0078748,Alien,1979,\n2,tt0113277,Heat,1995,",
        "Title,Year,imdbID\nAlien,1979,tt0078748\nHeat,1995,tt0113277",
    ],
)
def test_seen_or_wanted_is_asked_whatever_the_files_name(bundled, name, text):
    file = Upload(name, text.encode())
    with pytest.raises(WhichList, match="2 title"):
        read_profile(file, bundled)
    assert read_profile(file, bundled, unrated_as="seen").seen == {ALIEN, HEAT}
    assert read_profile(file, bundled, unrated_as={name: "watchlist"}).watchlist == {ALIEN, HEAT}


@pytest.mark.parametrize(
    "text",
    [
        "title,watched\nAlien,1\nHeat,0",
        "title,status\nAlien,Watched\nHeat,Want to watch",
        "Film;Seen\nAlien;x\nHeat;",
    ],
)
def test_a_layout_that_says_seen_or_wanted(bundled, text):
    profile = read_profile(text.encode(), bundled)
    assert (profile.ratings, profile.seen, profile.watchlist) == ({}, {ALIEN}, {HEAT})


def test_an_answer_for_one_file_leaves_the_others_blanks_seen(bundled):
    files = [Upload("mine.csv", b"title,rating\nAlien,4\nHeat,"), Upload("next.txt", b"Fargo\nAlien")]
    profile = read_profile(files, bundled, unrated_as="watchlist")
    assert (profile.ratings, profile.seen, profile.watchlist) == ({ALIEN: 4}, {HEAT}, {FARGO})
    with pytest.raises(IgplError, match="no list 'wanted'"):
        read_profile(files, bundled, unrated_as="wanted")


@pytest.mark.parametrize(
    "text",
    [
        '{"Heat": 4.5, "Alien": 2}',
        '["Heat", "Alien"]',
        '[{"event": "play", "at": 1}, {"event": "stop", "at": 2}]',
        '{"username": "Paul"}\n{"username": "Carrie"}',
        "<?xml version='1.0'?>\n<films>\n<film>Heat</film>\n</films>",
        "userId,1,2,3\n1,4,,5\n2,,3,1",
        "user,Heat,Alien,Fargo\nann,4,5,",
        "4 0 5\n0 3 1\n2 2 0",
        "version: 2\nretries: 3\nworkers: 4",
        "import os\nimport sys\nprint(os.name)\nsys.exit()\n# that is all",
        "name,email\nA. Smith,a@example.com\nB. Jones,b@example.com\nC. Wu,c@example.com",
    ],
)
def test_what_is_not_understood_is_never_taken_for_titles(bundled, text):
    with pytest.raises(IgplError) as refused:
        read_profile(text.encode(), bundled, unrated_as="seen")
    assert not isinstance(refused.value, WhichList)


@pytest.mark.parametrize(
    ("row", "note"),
    [
        ("Heat,1995,h,great", "Row 2 ('Heat'): 'great' is not a rating"),
        ("Heat,1995,h,45", "Row 2 ('Heat'): the rating 45 is off the scale"),
        ("Heat,1995,h,7", "the rating 7 is off"),
        (",1995,h,4", "Row 2: it has no title"),
        ("Heat,1995,h,4,5", "more cells"),
    ],
)
def test_one_bad_row_is_reported_and_left_out(bundled, row, note):
    text = f"{LETTERBOXD},Rating\n,Alien,1979,a,4\n,{row}\n,Fargo,1996,f,3.5"
    profile = read_profile(text.encode(), bundled)
    assert (profile.ratings, profile.seen) == ({ALIEN: 4, FARGO: 3.5}, set())
    assert "Left out 1 row" in profile.summary()
    assert note in profile.summary()


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-01-02", "2012-01-01"),
        ("20240102", "20120101"),
        ("02/01/2024", "03/04/2012"),
        ("1/13/24", "1/12/24"),
        ("2024-01-02T10:00:00Z", "2024-01-02T09:00:00Z"),
        ("Jan 2, 2024", "Dec 30, 2023"),
        ("1704189600", "1325412000"),
    ],
)
def test_the_later_date_wins(bundled, dates):
    profile = read_profile(f'title,rating,date\nAlien,5,"{dates[0]}"\nAlien,2,"{dates[1]}"'.encode(), bundled)
    assert profile.ratings == {ALIEN: 5}
    assert seconds("2024-01-01") < profile.times[ALIEN] < seconds("2024-01-14")


def test_on_a_table_with_no_ratings_a_profile_is_what_was_seen(bundled):
    shop = table(bundled, ["a", "b", "c"], ["Green tea", "Black tea", "Teapot"], rated=False)
    for text in b"a\nb", b"title,rating\nGreen tea,9\nBlack tea,75":
        profile = read_profile(text, shop)
        assert (profile.ratings, profile.seen, profile.counts()) == ({}, {"a", "b"}, {"matched": 2})


def test_netflixs_series_are_no_films(bundled):
    episodes = [
        "Death Note: Death Note: First (Episode 1)",
        "Lupin: Parte 1: Um (Episódio 1)",
        "Fargo: Sezon 1: Bir (1. Bölüm)",
        "Heat: 序章 (第1話)",
    ]
    viewed = "Profile Name,Start Time,Duration,Title,Supplemental Video Type\n" + "".join(
        f"A,2024-01-02 20:00:00,00:42:10,{title},\n" for title in [*episodes, "Alien"]
    )
    thumbs = "Profile Name,Title Name,Thumbs Value\nA,Fargo,2\nA,Alien,3\nA,Grey's Anatomy,2"
    profile = read_profile(zipped({"ViewingActivity.csv": viewed, "Ratings.csv": thumbs}), bundled)
    assert (profile.ratings, profile.seen) == ({ALIEN: 5}, set())
    assert profile.counts() == {"TV": 4, "matched": 1, "check this": 1}


@pytest.mark.parametrize("name", ["NetflixViewingHistory.csv", "mine.csv"])
def test_netflixs_short_history(bundled, name):
    titles = [
        "Dark: Season 1: Lies",
        "Heat: One",
        "Heat: Two",
        "Lupin: Parte 1: Um",
        "Alien",
        "Kill Bill: Vol. 1",
    ]
    text = "Title,Date\n" + "".join(f'"{title}","1/{day}/24"\n' for day, title in enumerate(titles, 11))
    profile = read_profile(Upload(name, text.encode()), bundled)
    assert (profile.source, profile.counts()) == ("Netflix", {"TV": 3, "seen but unrated": 2})
    assert profile.times[ALIEN] == seconds("2024-01-15")


def test_imdbs_oldest_layout_has_dates(bundled):
    assert read_profile(SAMPLES / "imdb-2017.csv", bundled).times["1"] == seconds("2017-01-02")


@pytest.mark.parametrize("order", [1, -1])
def test_two_rows_never_become_one_film_in_silence(bundled, order):
    rows = [
        "Heat,1995,5",
        "Heat,1996,1",
        "Se7en,1995,2",
        "Seven,1995,4",
        "Alien,1978,1",
        "Alien,1980,2",
        "Fargo,1997,3",
    ]
    profile = read_profile("\n".join(["Name,Year,Rating", *rows[::order]]).encode(), bundled)
    assert (profile.ratings, profile.counts()["check this"]) == ({HEAT: 5, "47": 4, FARGO: 3}, 4)


def test_two_names_with_one_rating_are_named_in_the_summary(bundled):
    profile = read_profile(b"Name,Year,Rating\nHeat,1995,5\nHeat,1996,5", bundled)
    assert (profile.ratings, profile.notes) == (
        {HEAT: 5},
        ("Taken for the same: Heat (1995) and Heat (1996).",),
    )


def test_an_inexact_row_asks_before_it_replaces_a_rating(bundled, tmp_path):
    store = ProfileStore(tmp_path / "profiles.sqlite")
    store.rate(store.create("Me"), bundled, HEAT, 5)
    report = store.add_import("Me", bundled, b"title,year,rating\nHeat,1996,1\nFargo,1997,3").report
    store.rate("Me", bundled, FARGO, 4)
    reopened = ProfileStore(store.path).load("Me", replace(bundled))
    assert (reopened.ratings, reopened.counts()) == ({HEAT: 5, FARGO: 4}, {"check this": 1, "matched": 1})
    store.confirm("Me", bundled, report["row"][0], HEAT)
    assert store.load("Me", bundled).ratings[HEAT] == 1


def test_a_list_of_ids_of_which_most_are_unknown():
    shop = load_dataset(b"user,item,title\n" + b"".join(b"u,i%d,T%d\n" % (n, n) for n in range(5)))
    assert read_list("\n".join(f"i{n}" for n in range(60)).encode(), shop).items == shop.item_ids.tolist()
