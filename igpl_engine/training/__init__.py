"""Recipes, the one training loop, and what lets a run resume or go on in the background."""
