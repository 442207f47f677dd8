"""The command line. Each command loads its slow libraries itself, so that `--help` is quick."""

import os


def main() -> None:
    # Work is spread over processes; a thread pool in each would only fight the others.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from pitwatch.cli.app import app

    app()
