"""Serves the form in which the admin sets up a session: see `static/llm_bots/form.js`."""
