"""The rating graph and its enclosing subgraphs."""
