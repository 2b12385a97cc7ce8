"""Plays a machine's seat, under every oTree command alike."""
