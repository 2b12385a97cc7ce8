"""Plays the p-beauty contests of Barak and Costa-Gomes, and repeated play with feedback."""
