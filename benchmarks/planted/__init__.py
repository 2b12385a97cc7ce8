"""Plants known effects in seeded designs, and follows them from play to the table of effects."""
