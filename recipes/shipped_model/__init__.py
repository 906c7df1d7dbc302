"""Rebuilds the model that ships in the wheel. See `python -m recipes.shipped_model --help`."""
