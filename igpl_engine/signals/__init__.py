"""What the whole graph says about a history and each item. No signal knows who a user or an item is."""
