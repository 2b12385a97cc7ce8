"""Has models play a session and say what is unclear on each page."""
