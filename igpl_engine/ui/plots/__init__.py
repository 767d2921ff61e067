"""Plotly figures and pyvis pages, made from plain data."""
