"""Between SQL rows and records, for this package alone. Table and column names are never a user's."""

import functools
import json
import typing
from collections.abc import Callable, Mapping
from enum import Enum
from types import MappingProxyType, UnionType
from typing import Any

from pitwatch.store.database import Database


def fetch[Record](db: Database, record: type[Record], query: str, *values: Any) -> list[Record]:
    """Each field of the dataclass comes from the column of its name. Other columns are passed over."""
    cursor = db.execute(query, values)
    position = {column[0]: index for index, column in enumerate(cursor.description)}
    plan = [(position[name], convert) for name, convert in _converters(record)]  # type: ignore[arg-type]
    return [
        record(*[convert(row[index]) if convert and row[index] is not None else row[index] for index, convert in plan])
        for row in cursor
    ]


def first[Record](found: list[Record]) -> Record | None:
    return found[0] if found else None


def insert(db: Database, table: str, values: Mapping[str, Any]) -> int:
    """Returns the new row's id."""
    marks = ", ".join("?" * len(values))
    return db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", [*values.values()]).lastrowid or 0


def update(db: Database, table: str, row_id: int, values: Mapping[str, Any]) -> None:
    assignments = ", ".join(f"{column} = ?" for column in values)
    db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", [*values.values(), row_id])


@functools.cache
def _converters(record: type) -> list[tuple[str, Callable[[Any], Any] | None]]:
    return [(name, _converter(hint)) for name, hint in typing.get_type_hints(record).items()]


def _converter(hint: Any) -> Callable[[Any], Any] | None:
    if isinstance(hint, UnionType):
        hint = typing.get_args(hint)[0]
    if typing.get_origin(hint) is Mapping:
        return lambda text: MappingProxyType(json.loads(text))
    return hint if hint is bool or (isinstance(hint, type) and issubclass(hint, Enum)) else None
