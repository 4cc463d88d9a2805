import gc
import os

import click

from nbcli.cli import options
from nbcli.cli.progress import Reporter
from nbcli.mail.stamp import MIN_CONFIDENCE


@click.command("serve")
@click.option("--socket", type=options.PATH, help="Listen on this Unix socket, with mode 0600.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Listen on 127.0.0.1.")
@options.min_confidence(MIN_CONFIDENCE)
@click.option("--allow-learn", is_flag=True, help="Let clients change the model (spamc -L).")
@options.common
def command(
    socket: str | None,
    port: int | None,
    min_confidence: float,
    allow_learn: bool,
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
    from nbcli.mail.service import Service

    if bool(socket) == (port is not None):
        raise click.UsageError("give either --socket PATH or --port N")
    address = os.path.expanduser(socket) if socket else port or 0
    # A model that could not be taken up is an error, which --quiet does not hide.
    service = Service(path, min_confidence, allow_learn, Reporter(quiet=False))
    gc.freeze()
    gc.set_threshold(1000)  # unlike a batch, each connection leaves cycles behind
    serve(service, address, Reporter(quiet))
