"""Copies of the games import this module. New code uses `llm_bots.format_money`."""

from llm_bots.otree_internals.money import format_money as format_money

SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}
