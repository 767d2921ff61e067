"""Dataset, Scale and the column names, which every other part shares."""
