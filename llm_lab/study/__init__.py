"""Studies: many sessions without people, played into a replication folder."""
