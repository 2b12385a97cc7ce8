"""Holds the commands that play without a server: `otree test`, previews and pre-testers."""
