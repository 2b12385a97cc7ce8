"""`llm-lab view`: what each seat saw and said, in the browser. It needs no oTree."""
