"""The column names of every frame that the product takes or returns."""

USER = "user"
ITEM = "item"
RATING = "rating"
TIMESTAMP = "timestamp"
WEIGHT = "weight"
BASKET = "basket"
TITLE = "title"
YEAR = "year"
GENRES = "genres"
IMDB_ID = "imdb_id"
RUNTIME = "runtime"
POPULARITY = "popularity"
AVERAGE_RATING = "average_rating"
RANK = "rank"
PREDICTED_RATING = "predicted_rating"
SCORE = "score"
EFFECT = "effect"
STATUS = "status"

# No attribute of an item may have one of these names.
RESERVED = frozenset(name for constant, name in list(globals().items()) if constant.isupper())

# Attributes that films have, and any table may.
DIRECTORS = "directors"
WRITERS = "writers"
CAST = "cast"
