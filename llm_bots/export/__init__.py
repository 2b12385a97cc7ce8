"""Exports that say who decided, and the call log."""
