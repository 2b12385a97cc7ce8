"""Plays the herding market of Cipriani and Guarino (2009), as Hansen and Lee ran it with models."""
