"""A factorisation of the ratings, which is blended into IGPL+'s predictions where it mends them."""
