"""Mends faults of oTree's, and speeds it up without changing a result."""
