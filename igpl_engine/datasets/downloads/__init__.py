"""Fetching named data sets and the files of IMDb, checking them and putting them in place."""
