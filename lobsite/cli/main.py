"""The `lobsite` command. Nothing imported here may import Django: the owner's commands must start fast."""

import typer

from lobsite.cli import server

app = typer.Typer(
    help="Lobsite turns posted HTML forms into signed webhooks and e-mail.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
server.add_commands(app)


def main() -> None:
    app()
