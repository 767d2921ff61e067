"""A package, so that no installed one of this name can hide it from the processes that tests start."""
