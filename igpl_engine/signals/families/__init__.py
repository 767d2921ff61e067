"""A file for each family of signals. Every file here is found by itself, so a new one touches no other."""
