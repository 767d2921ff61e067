"""Make the items' file of the new-items experiment: MovieLens's films, with a count of ratings as popularity.

python scripts/make_film_catalogue.py MOVIES COUNTS OUT

MOVIES is an edition's movies.csv, and COUNTS a table with the columns movieId and count.
"""

import sys

import pandas as pd


def main(movies: str, counts: str, out: str) -> None:
    popularity = pd.read_csv(counts, index_col="movieId")["count"].astype("Int64").rename("popularity")
    pd.read_csv(movies).join(popularity, on="movieId").to_csv(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
