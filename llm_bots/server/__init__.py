"""Runs sessions with people in them: the console, replacements, the lobby and payments."""
