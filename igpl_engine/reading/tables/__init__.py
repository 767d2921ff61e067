"""From a table of users and items to a data set."""
