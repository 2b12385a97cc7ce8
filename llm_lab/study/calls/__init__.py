"""Gets a study's replies from a provider, from its batch API, or from a log."""
