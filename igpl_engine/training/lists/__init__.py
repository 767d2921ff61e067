"""Teaching IGPL+'s mixer to order lists, from events that are hidden from the graph."""
