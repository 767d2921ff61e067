"""Training IGPL+'s mixer to order lists, on events that are hidden from the graph."""
