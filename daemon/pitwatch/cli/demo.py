import tempfile
import threading
from pathlib import Path

import typer

from pitwatch.cli.common import Config, ModelFolder, Port, command_session, on_stop_signal


def demo(port: Port = None, config: Config = None, model: ModelFolder = None) -> None:
    """Watch a simulated microscope, in temporary folders."""
    with command_session(), tempfile.TemporaryDirectory(prefix="pitwatch-demo-") as folder:
        from pitwatch.service import Daemon
        from pitwatch.service.demo import demo_settings, operate
        from pitwatch.settings import load_settings

        capture = Path(folder, "capture")
        capture.mkdir()
        settings = load_settings(config, capture_dir=capture, state=Path(folder, "state"), port=port, model=model)
        daemon = Daemon(demo_settings(settings))
        stopping = threading.Event()
        microscope = threading.Thread(target=operate, args=(daemon.summaries, stopping))

        def start(url: str) -> None:
            typer.echo(f"Open {url} to watch. Ctrl+C stops the demo.")
            microscope.start()

        on_stop_signal(daemon.stop)
        try:
            with daemon:
                daemon.serve(start)
        finally:
            stopping.set()
            if microscope.is_alive():
                microscope.join()
