"""Writes a study's folder, and the files in it."""
