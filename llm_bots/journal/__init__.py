"""Keeps a seat's only state in oTree's database: what it saw, each call and each decision."""
