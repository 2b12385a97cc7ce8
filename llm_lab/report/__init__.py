"""Turns what the games' analyses give into a report folder."""
