import gc
import os

import click

from nbcli.cli import options
from nbcli.cli.console import log
from nbcli.cli.progress import Reporter
from nbcli.mail.judging import MIN_CONFIDENCE


@click.command("serve")
@click.option("--socket", type=options.PATH, help="Listen on this Unix socket, with mode 0600.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Listen on 127.0.0.1.")
@options.min_confidence(MIN_CONFIDENCE)
@click.option("--allow-learn", is_flag=True, help="Let clients change the model (spamc -L).")
@click.option(
    "--user-models",
    type=options.PATH,
    metavar="DIR",
    help="Keep each user's corrections in a model of their own, in DIR.",
)
@options.common
def command(
    socket: str | None,
    port: int | None,
    min_confidence: float,
    allow_learn: bool,
    user_models: str | None,
    path: str,
    quiet: bool,
) -> None:
    """Answer spamc, Exim and other SpamAssassin clients.

    Runs in the foreground until SIGTERM, and picks up the model whenever it changes.

    \b
    Example:
      nbcli serve --socket ~/nbcli.sock &
      spamc -U ~/nbcli.sock < mail.txt
    """
    from nbcli.mail.server import serve
    from nbcli.mail.service import ServedModels, Service

    if bool(socket) == (port is not None):
        raise click.UsageError("give either --socket PATH or --port N")
    address = os.path.expanduser(socket) if socket else port or 0
    # What could not be done is an error, which --quiet does not hide.
    models = ServedModels(path, user_models and os.path.expanduser(user_models), log)
    service = Service(models, min_confidence, allow_learn, log)
    gc.freeze()
    gc.set_threshold(1000)  # unlike a batch, a server runs long enough for cycles to add up

    def announce(message: str) -> None:
        Reporter(quiet).note(message)
        models.warn_if_untrained()

    serve(service, address, announce)
