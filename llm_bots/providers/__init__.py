"""Providers make one call each. Retrying and the log live above them, in the seat."""
