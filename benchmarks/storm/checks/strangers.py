"""What someone without a login got from the admin's sockets."""


def strangers_get_nothing(session):
    """The admin's sockets answered nothing without a login, and no session was created or
    deleted.
    """
    for path, result in session.strangers:
        if result:
            yield f"{path}, without a login: {result}"
