"""Full-size stand-ins for the two downloads. Their films are real, and all else in them is generated."""
