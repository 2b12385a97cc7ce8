"""Reads study folders and downloads into tables, for every tool. It needs no oTree."""
