"""Which items a list may hold, and which it takes."""
