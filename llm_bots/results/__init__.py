"""Reads study folders and downloads into tables. It needs pandas, and no oTree."""
