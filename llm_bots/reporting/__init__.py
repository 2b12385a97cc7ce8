"""Holds the names that a game's report is written with, over the tables of `llm_bots.results`.

It needs the `report` extra, and the server never imports it.
"""
