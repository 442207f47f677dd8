from contextlib import closing

import typer

from pitwatch.cli.common import INCOMPLETE, Config, ModelFolder, State, command_session, fail, with_progress


def reanalyse(config: Config = None, state: State = None, model: ModelFolder = None) -> None:
    """Read outdated frames again with the current model and search range. Reviews are kept."""
    with command_session():
        from pitwatch.capture import CaptureFolder
        from pitwatch.chips.efficiencies import measure_if_new
        from pitwatch.pipeline import WorkerPool, reanalysis
        from pitwatch.service.state import check_binding, owner_of
        from pitwatch.settings import load_settings
        from pitwatch.store import frames, get_meta, open_existing, set_meta
        from pitwatch.store.database import bound_folder

        settings = load_settings(config, state=state, model=model)
        with closing(open_existing(settings.state.dir)) as db, WorkerPool(settings) as pool:
            if owner_of(settings.state.dir) and (running := get_meta(db, "analysis")) != pool.analysis:
                fail(f"The daemon uses {running}, but this would use {pool.analysis}. Give both the same settings.")
            folder = CaptureFolder(settings.capture.dir or bound_folder(db) or settings.capture.required_dir())
            check_binding(db, settings.state.dir, folder)
            measure_if_new(settings.state.dir, settings.model.dir, pool.model_version)
            set_meta(db, "analysis", pool.analysis)
            outdated = frames.outdated(db, pool.analysis)
            paths = reanalysis.paths_to_reanalyse(db, pool.analysis)
            outcomes = with_progress(reanalysis.reanalyse(db, folder, pool, settings, paths), "Reanalysing", len(paths))
            failures = [failure for failure in outcomes if failure]
    typer.echo(f"Files reanalysed: {len(paths) - len(failures)}.")
    if gone := sum(not frame.on_disk and not frame.replaced for frame in outdated):
        typer.echo(f"Frames that keep their earlier result, as their files are gone: {gone}.")
    if failures:
        fail("\n".join(["These keep their earlier result:", *failures]), INCOMPLETE)
