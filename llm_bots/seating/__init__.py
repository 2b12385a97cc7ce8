"""Decides who sits where, and checks a session before it is created."""
