"""Finds the oTree app to which a player, a page or another object of an app belongs."""


def app_of(thing: object) -> str:
    """Return the name of the app that defines this class, or this object's class."""
    kind = thing if isinstance(thing, type) else type(thing)
    return kind.__module__.partition(".")[0]
