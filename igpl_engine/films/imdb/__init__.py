"""IMDb's films: read from its files, kept as one small table, and joined to a MovieLens catalogue."""
