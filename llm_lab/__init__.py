"""The `llm-lab` command. It finds games by name and imports none."""
