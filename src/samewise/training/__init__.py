"""Learning a model from examples. Needs the extra `train`."""
