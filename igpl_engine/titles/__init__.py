"""Matching and searching titles."""
