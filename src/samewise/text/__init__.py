"""Cleaning text, and holding its words as flat arrays."""
