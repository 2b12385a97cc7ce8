"""oTree imports this before the apps."""

try:
    import llm_bots
except ModuleNotFoundError:  # oTree would go on without a word, and seat no model
    raise SystemExit("Install otree-llm-lab, and name it in requirements.txt.") from None

llm_bots.install()
