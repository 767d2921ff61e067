"""All that is about films: IMDb, series, links and posters."""
