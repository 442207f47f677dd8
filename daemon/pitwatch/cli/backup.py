import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from pitwatch.cli.common import INCOMPLETE, Config, State, command_session, fail


def backup(
    out_dir: Annotated[Path, typer.Argument(help="Becomes a state folder: use it with --state.")],
    config: Config = None,
    state: State = None,
) -> None:
    """Copy all results, corrections and the page's settings, but no notification URLs. The daemon may be running."""
    with command_session():
        from pitwatch.capture import mark_as_output
        from pitwatch.settings import load_settings
        from pitwatch.settings.saved import SECRET_KEYS, read_saved, write_saved
        from pitwatch.store import open_existing
        from pitwatch.store.database import FILE_NAME
        from pitwatch.store.migrations import copy_database

        if (out_dir / FILE_NAME).exists():
            fail(f"{out_dir} already holds results, which are not overwritten. Name a new folder.")
        state = load_settings(config, state=state).state.dir
        with closing(open_existing(state)) as db:
            try:
                mark_as_output(out_dir)
                copy_database(db, out_dir / FILE_NAME)
                if chosen := {key: value for key, value in read_saved(state).items() if key not in SECRET_KEYS}:
                    write_saved(out_dir, chosen)
            except (OSError, sqlite3.Error) as error:
                fail(f"The backup to {out_dir} failed: {error}", INCOMPLETE)
    typer.echo(f"Backed up to {out_dir}")
