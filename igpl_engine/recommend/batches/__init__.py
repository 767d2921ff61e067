"""The workings of `recommend.batch`."""
