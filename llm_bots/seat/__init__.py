"""The loop that plays a machine's seat, under every oTree command alike."""
