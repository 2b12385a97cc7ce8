"""Judges both page readers by what Chromium has laid out and painted."""
