"""What someone without a login got from the admin's sockets."""


def strangers_get_nothing(session):
    for path, result in session.strangers:
        if result:
            yield f"{path}, without a login: {result}"
