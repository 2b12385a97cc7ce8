"""Plays one session with botex. It runs in botex's environment, which has nothing of ours.

python botex_session.py OTREE_URL CONFIG SEATS MODEL
"""

import os
import shutil
import sys

os.environ.update(
    # Selenium and LiteLLM would fetch a driver and price lists, and report their use.
    SE_CHROMEDRIVER=shutil.which("chromedriver"),
    SE_OFFLINE="true",
    SE_AVOID_STATS="true",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    NO_PROXY="*",
    no_proxy="*",
)


def stay_on_this_computer(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "::1", "localhost"):
        raise OSError(f"The benchmark does not let botex reach {arguments[0]}.")


def main(otree_url, config, seats, model):
    sys.addaudithook(stay_on_this_computer)
    import botex.bot

    class Options(botex.bot.Options):
        def __init__(self):
            super().__init__()
            self.add_argument("--no-proxy-server")
            self.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")

    botex.bot.Options = Options
    database = "botex.sqlite3"
    session = botex.init_otree_session(
        config, int(seats), botex_db=database, otree_server_url=otree_url
    )
    botex.run_bots_on_session(
        session["session_id"],
        botex_db=database,
        model=model,
        api_key=os.environ["OPENAI_API_KEY"],
        api_base=os.environ["OPENAI_BASE_URL"],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
