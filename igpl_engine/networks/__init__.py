"""A folder for each network, what they share, and their checkpoints."""
