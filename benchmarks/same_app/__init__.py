"""Stock oTree judges whether an app is the same app with the lab installed."""
