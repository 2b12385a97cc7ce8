"""The answer that a form asks for: its schema, and a strict reading of replies."""
