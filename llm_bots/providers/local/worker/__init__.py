"""Runs in the local environment, which has PyTorch and nothing of the lab but this package."""
