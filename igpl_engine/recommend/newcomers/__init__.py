"""Getting to know someone: what to ask first, and how well we know them afterwards."""
