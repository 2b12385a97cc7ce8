"""What the games' analyses share. It needs the `report` extra, and the server never imports it."""
