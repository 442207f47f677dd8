"""SQLite: the schema, its migrations, and the queries on each table. Only frozen records leave this package."""

from pitwatch.store.database import Database, StateError, connect, get_meta, set_meta, transaction
from pitwatch.store.migrations import open_existing, prepare

__all__ = ["Database", "StateError", "connect", "get_meta", "open_existing", "prepare", "set_meta", "transaction"]
