"""How a saved table is kept: its revisions, its journal of posted events, and additions to it."""
