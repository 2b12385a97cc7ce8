"""Holds what games share: timed pages, consent, a quiz, payment, and what people are told."""
