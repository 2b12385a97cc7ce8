"""Follows a value through an app's own code, to find all that is computed or shown from it."""
