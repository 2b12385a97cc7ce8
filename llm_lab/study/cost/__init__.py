"""Estimates what a study or a session will cost, before it is played."""
