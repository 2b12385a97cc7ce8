"""The only state of a seat: what it saw, each call and each decision, in oTree's database."""
