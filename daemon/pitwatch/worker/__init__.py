"""The inside of a worker process. It loads no settings, store or log, so that it starts quickly and stays small."""
