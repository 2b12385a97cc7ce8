"""Runs the processes that play a study's sessions."""
