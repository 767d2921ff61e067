import inspect
from dataclasses import fields
from pathlib import Path

import pytest

from igpl_engine import IgplError
from igpl_engine.cli.people import FileOptions, gather_people
from igpl_engine.cli.recommend import file_options
from tests.profiles.test_importing import LETTERBOXD
from tests.profiles.test_sites import NETFLIX


@pytest.fixture
def people(igpl, bundled):
    for folder, title in ("ann", "Heat,1995"), ("bo", "Fargo,1996"):
        Path(folder).mkdir()
        Path(folder, "ratings.csv").write_text(f"{LETTERBOXD},Rating\n,{title},x,4")
        Path(folder, "watchlist.csv").write_text(f"{LETTERBOXD}\n,Jumanji,1995,j")
    Path("next.txt").write_text("Twister\nGattaca\n")

    def gather(*files, **options):
        found = gather_people(bundled, list(files), [], [], FileOptions(**options))
        return [(set(one.ratings), one.seen, one.watchlist) for one in found.values()]

    return gather


def test_the_options_are_those_of_the_command():
    assert list(inspect.signature(file_options).parameters) == [field.name for field in fields(FileOptions)]


def test_ratings_and_lists_are_one_person(people):
    assert people("ann/watchlist.csv", "ann/ratings.csv") == people("ann") == [({"6"}, set(), {"2"})]
    assert people("bo/watchlist.csv", "ann/ratings.csv") == people("ann")
    assert people("ann", wanted=["next.txt"]) == [({"6"}, set(), {"2", "736", "1653"})]
    assert people(seen=["next.txt"], wanted=["bo/watchlist.csv"]) == [(set(), {"736", "1653"}, {"2"})]


def test_two_exports_are_two_people_unless_told(people):
    files = [f"{name}/{file}.csv" for file in ("ratings", "watchlist") for name in ("ann", "bo")]
    assert people(*files) == [({"6"}, set(), {"2"}), ({"608"}, set(), {"2"})]
    assert people(*files, one_person=True) == [({"6", "608"}, set(), {"2"})]
    with pytest.raises(IgplError, match="--one-person"):
        people(*files, seen=["next.txt"])


def test_each_question_names_the_flag_that_answers_it(igpl, people):
    Path("netflix.csv").write_text(NETFLIX + "Kids,Jumanji,thumb,,2,TV,,")
    assert "--seen or --wanted" in igpl("recommend", "mine.csv", "next.txt", status=2).err
    assert "--person" in igpl("recommend", "netflix.csv", status=2).err
    assert people("netflix.csv", person="Kids") == [({"2"}, set(), set())]


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--encoding", "--file-encoding"])
def test_a_files_encoding(igpl, flag):
    Path("russian.csv").write_text("title,rating\nAlien,5\nСталкер,4\n", encoding="cp1251")
    assert "Сталкер" in igpl("recommend", "russian.csv", flag, "cp1251", "--reasons", "-n", 1).err
