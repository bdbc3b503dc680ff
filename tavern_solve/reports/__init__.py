"""Formatting of results as text, HTML and charts."""
