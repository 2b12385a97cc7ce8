"""Plays studies: many sessions without people, into a replication folder."""
