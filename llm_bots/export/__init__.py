"""Makes the files that say who decided, and the call log, from the journal."""
