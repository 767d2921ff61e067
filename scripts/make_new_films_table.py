"""Save the table of the new-items experiment, ml-2023: MovieLens ratings up to 2023, with IMDb's facts.

python scripts/make_new_films_table.py RATINGS MOVIES LINKS

RATINGS has the columns user, item, rating and timestamp, with MovieLens's ids. MOVIES and LINKS are ml-32m's
movies.csv and links.csv. The users of ml-latest-small are added, so that and IMDb must be installed.
"""

import sys

import pandas as pd

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.films.imdb.cache import joined
from igpl_engine.films.imdb.copies import latest_copy


def main(ratings: str, movies: str, links: str) -> None:
    if not (imdb := latest_copy()):
        sys.exit("Run `igpl datasets download imdb` first.")
    small = igpl.load_dataset("ml-latest-small").ratings
    both = pd.concat(
        [pd.read_csv(ratings, dtype={"user": str, "item": str}), small.assign(user="s" + small["user"])]
    )
    films = pd.read_csv(movies).merge(pd.read_csv(links)[["movieId", "imdbId"]])
    films = films.assign(imdb_id=films.pop("imdbId").map("tt{:07d}".format))
    print(Library().save("ml-2023", joined(igpl.load_dataset(both, item_names=films), imdb), overwrite=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
