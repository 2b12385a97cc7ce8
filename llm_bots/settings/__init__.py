"""Declares what can be set for a session, and keeps what a game registers."""
