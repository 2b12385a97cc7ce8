"""Adds what the lab needs to oTree, where oTree offers no way to."""
