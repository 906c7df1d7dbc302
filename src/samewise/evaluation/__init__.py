"""Measuring a model against known matches, beside the classic string distances."""
