"""The HTTP service: a front end over `Recommender` and a saved table."""
