"""Holds the small tools that every other part uses, such as the clock, money and draws."""
