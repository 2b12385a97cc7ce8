"""Seats a language model, or a rule, in any oTree app."""
