"""Turns a study file into the sessions that it asks for."""
