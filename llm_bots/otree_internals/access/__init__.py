"""Who may use each of the server's routes and sockets. It is settled ahead of oTree."""
