"""Reads a page as a person gets it: HTML in, a `View` out."""
