"""Makes a folder from which a journal's data editor can rebuild the results: `llm-lab package`."""
