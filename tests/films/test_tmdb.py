import stat
import sys

import pytest

from igpl_engine import IgplError
from igpl_engine.films import tmdb
from igpl_engine.films.tmdb import About, Account, Film, Tmdb
from tests.films.tmdb_stand_in import KEY, TOKEN, serving_tmdb
from tests.ui.driving import wait_until

ALIEN = Film("tt0000101", "Alien", 1979)


@pytest.fixture(autouse=True)
def site(monkeypatch):
    with serving_tmdb() as host:
        monkeypatch.setenv(tmdb.ADDRESS_VARIABLE, f"{host.url}/3")
        yield host


@pytest.fixture
def source():
    source = Tmdb(Account(KEY, "GB"))
    yield source
    source.close()


def answers(source, *films):
    wait_until(None, lambda: None not in [source.about(film) for film in films])
    return [source.about(film) for film in films]


@pytest.mark.parametrize("key", [KEY, TOKEN, f" Bearer {TOKEN}\n"])
def test_either_kind_of_key_is_checked_and_kept_private(key, igpl_home):
    assert tmdb.saved_account() is None
    tmdb.save_account(key, "uk")
    account = tmdb.saved_account()
    assert (account.key, account.country) == (key.split()[-1], "GB") and account.key not in repr(account)
    assert sys.platform == "win32" or stat.S_IMODE((igpl_home / "tmdb.json").stat().st_mode) == 0o600
    tmdb.forget_account()
    assert tmdb.saved_account() is None


@pytest.mark.parametrize(
    ("key", "country", "faults", "message"),
    [
        ("f" * 32, "GB", [], "refused the key"),
        (KEY[:20], "GB", [], "not a key"),
        (KEY, "Britain", [], "two letters"),
        (KEY, "GB", [503], "answered 503"),
    ],
)
def test_a_key_that_fails_is_not_kept_or_repeated(site, key, country, faults, message):
    site.faults = faults
    with pytest.raises(IgplError, match=message) as caught:
        tmdb.save_account(key, country)
    assert key not in str(caught.value) and tmdb.saved_account() is None


def test_a_film_is_found_by_its_id_or_its_whole_name_and_only_once(site, source):
    films = [ALIEN, Film("tt0000103", "A Series", 2019), Film("", "Heat (Hitze)", 1995)]
    lacking = [Film("tt0000404", "Lost", 2000), Film("", "Room 404", 2000), Film("", "No Year", None)]
    alien, series, heat, *others = answers(source, *films, *lacking)
    assert (alien.poster, alien.services) == (f"{site.url}/t/p/w185/101.jpg", ("Filmhouse", "Free & Easy"))
    assert series.services_page == "https://www.themoviedb.org/tv/103/watch?locale=GB"
    assert "of Heat," in heat.plot and others == [About()] * 3
    asked = list(site.asked)
    assert answers(source, *films)[0] == alien and site.asked == asked


def test_asking_never_waits_and_a_pause_is_respected(site, source):
    site.faults = [429]
    site.may_answer.clear()
    assert source.about(ALIEN) is None
    site.may_answer.set()
    assert answers(source, ALIEN)[0].poster and site.times[1] - site.times[0] >= 1


@pytest.mark.slow
def test_a_long_list_stays_under_the_rate_limit(site, source):
    found = answers(source, *(Film(f"tt{number:07}", "", None) for number in range(1, 31)))
    assert all(one.poster for one in found) and not site.refused


def test_a_failure_is_tried_again_later_and_a_refused_key_never(site, source, monkeypatch):
    site.faults = [503]
    assert answers(source, ALIEN) == [About()] and "503" in source.problem
    with monkeypatch.context() as patch:
        patch.setattr(tmdb, "_FAILURE_KEPT_FOR", -1)
        source.about(ALIEN)
    assert answers(source, ALIEN)[0].poster and not source.problem
    site.faults, site.asked = [401], []
    for film in Film("tt0000001", "", None), Film("tt0000002", "", None):
        assert answers(source, film) == [About()]
    assert len(site.asked) == 1 and "refused the key" in source.problem
