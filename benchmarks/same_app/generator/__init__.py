"""Makes small oTree apps from a seed."""
