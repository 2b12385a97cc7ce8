"""`local:` runs an open model on this computer, in a process and an environment of its own.

transformers cannot share oTree's environment, which pins old versions of its dependencies.
"""
