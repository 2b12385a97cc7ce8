"""Shows what each seat saw and said in the browser, as `llm-lab view`. It needs no oTree."""
