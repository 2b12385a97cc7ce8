"""Sends one logged call, and finds whose fault a failure is: for seats, checks and studies."""
