"""Decides who may use each of the server's routes and sockets, before oTree sees a request."""
