"""`reaudit serve`: run the GitHub App until it is told to stop."""

import argparse
import asyncio
import logging
import os
import signal

from bot import logs
from bot.errors import CannotRun

log = logging.getLogger(__name__)

ENVIRONMENT = """\
With no credentials, it prints a one-time link to a page that registers the App.

settings, from the environment:
  REAUDIT_APP_ID                   the App's id
  REAUDIT_PRIVATE_KEY              its private key, or
  REAUDIT_PRIVATE_KEY_FILE         the .pem file that holds it
  REAUDIT_WEBHOOK_SECRET           its webhook secret
  REAUDIT_WEBHOOK_SECRET_PREVIOUS  also accepted, while the secret is being changed
  REAUDIT_PUBLIC_URL               where GitHub reaches this server
  REAUDIT_GITHUB_API_URL           default: https://api.github.com
  REAUDIT_GITHUB_GRAPHQL_URL       default: derived from the API URL
  REAUDIT_DATABASE_URL             default: SQLite in the data folder
  REAUDIT_DATA_DIR                 default: ~/.local/state/reaudit
  REAUDIT_HOST, PORT               default: 127.0.0.1 and 3000
  REAUDIT_WORKERS                  audit processes; default: 2
  REAUDIT_JOBS_AT_ONCE             default: 32
  REAUDIT_AUDIT_SECONDS            the time limit of an audit; default: 120
  REAUDIT_CATCH_UP_SECONDS         between looks for missed deliveries; default: 60
  REAUDIT_LINGER_SECONDS           at shutdown, the wait for a load balancer; default: 0
  REAUDIT_DRAIN_SECONDS            at shutdown, the wait for running jobs; default: 20
  REAUDIT_OPINION_*                the language model for a second opinion, and its caps
  REAUDIT_LOG_FORMAT               json or text; default: text on a terminal, else json
  REAUDIT_LOG_LEVEL                debug, info, warning or error; default: info
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = ENVIRONMENT


def run(args: argparse.Namespace) -> int:
    logs.start(os.environ)
    try:
        asyncio.run(_serve())
    except CannotRun as error:
        raise CannotRun(logs.redact(str(error))) from None
    except Exception:
        log.exception("the server crashed")  # here, where secrets are hidden
        raise CannotRun("the server stopped on a fault of its own; see the log.") from None
    return 0


async def _serve() -> None:
    from bot.server.life import serve  # late: `--help` needs none of it

    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def interrupt() -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait

    loop.add_signal_handler(signal.SIGTERM, stop.set)
    loop.add_signal_handler(signal.SIGINT, interrupt)
    await serve(os.environ, stop, lambda text: print(text, flush=True))
