"""Calls a model within a budget, logs each call, and says when to ask again. It needs no oTree."""
