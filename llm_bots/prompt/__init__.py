"""Builds what a model is sent, from the screens it has seen and from editable text files."""
