"""Plays the ultimatum game in pairs, or with the independent agents of Kitadai et al."""
