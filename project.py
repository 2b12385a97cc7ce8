"""oTree imports this before the apps."""

import llm_bots

llm_bots.install()
