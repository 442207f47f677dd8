import tempfile
import threading
from pathlib import Path

import typer

from pitwatch.cli.common import Config, ModelFolder, Port, command_session, on_stop_signal


def demo(port: Port = None, config: Config = None, model: ModelFolder = None) -> None:
    """Watch a simulated microscope, in temporary folders."""
    with command_session(), tempfile.TemporaryDirectory(prefix="pitwatch-demo-") as folder:
        from pitwatch.chips import Summaries
        from pitwatch.service.demo import demo_sources, operate
        from pitwatch.service.supervisor import Supervisor
        from pitwatch.settings import Sources

        capture = Path(folder, "capture")
        capture.mkdir()
        sources = Sources.gather(config, capture_dir=capture, state=Path(folder, "state"), port=port, model=model)
        supervisor = Supervisor(demo_sources(sources))
        stopping = threading.Event()
        microscope = threading.Thread(target=operate, args=(Summaries(supervisor.settings), stopping))

        def start(url: str) -> None:
            typer.echo(f"Open {url} to watch. Ctrl+C stops the demo.")
            microscope.start()

        on_stop_signal(supervisor.stop)
        try:
            supervisor.serve(start)
        finally:
            stopping.set()
            if microscope.is_alive():
                microscope.join()
