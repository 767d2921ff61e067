"""The one judge of every method: splits, figures with intervals, tuning, and the verdict."""
