"""Options that several of the owner's commands take."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_FILE = Path("lobsite.toml")

File = Annotated[Path, typer.Option("--file", "-f", metavar="PATH", help="The site's configuration.")]
Site = Annotated[str | None, typer.Option("--site", metavar="SITE", help="The site, when no file names it.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Answer yes to every question.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
