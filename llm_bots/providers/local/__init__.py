"""Runs an open model on this computer as `local:`, in a process and environment of its own.

transformers cannot share oTree's environment, which pins old versions of its dependencies.
"""
