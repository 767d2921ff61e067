"""One person's ratings: the sites' layouts, and importing them."""
