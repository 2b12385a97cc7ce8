"""`llm-lab twin`: a model answers the decisions that people faced, on their own screens."""
