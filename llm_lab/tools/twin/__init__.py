"""Has a model answer the decisions that people faced, on their own screens, for `llm-lab twin`."""
