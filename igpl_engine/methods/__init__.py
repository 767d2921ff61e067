"""The one contract of every way to recommend, and a file for each that follows it.

Every file here is read when a method is first asked for, so each imports torch and other libraries late.
"""
