"""Train the shipped IGPL+: `python -m scripts.shipped FOLDER`. models/igpl-plus.md names the tables."""
