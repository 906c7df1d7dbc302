"""Finding the columns that a user names."""

import unicodedata
from collections import Counter
from collections.abc import Container, Hashable, Sequence
from typing import TypeVar

from samewise.runtime.errors import InputError

Name = TypeVar("Name", bound=Hashable)

_MOST_LISTED = 40


class NoSuchColumn(InputError):
    pass


def loosely(name: object) -> str:
    """A column's name without the differences that typing it again brings: case, spaces, composed accents."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def find_column(wanted: object, columns: Sequence[Name], table: str) -> Name:
    """`table` says which table this is, in the user's words."""
    found = [name for name in columns if name == wanted] or [
        name for name in columns if loosely(name) == loosely(wanted)
    ]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{table} has more than one column called {wanted!r}: rename all but one.")
    others = f"its columns are {listed(columns)}" if columns else "it has no columns"
    raise NoSuchColumn(f"{table} has no column {wanted!r}; {others}.")


def listed(columns: Sequence[object]) -> str:
    return ", ".join(map(repr, columns[:_MOST_LISTED])) + ", ..." * (len(columns) > _MOST_LISTED)


def column_names(header: Sequence[str]) -> list[str]:
    """Without spaces at the ends, and with a suffix for a name that is used again."""
    names: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for name in map(str.strip, header):
        uses[name] += 1
        names[unused_name(name if uses[name] == 1 else f"{name}_{uses[name]}", "_2", names)] = None
    return list(names)


def names_side_by_side(left: Sequence[Hashable], right: Sequence[Hashable], added: Sequence[str]) -> list[Hashable]:
    """The added columns keep their names. Any other whose name is taken gets _left or _right."""
    names: list[Hashable] = []
    for columns, suffix in ((left, "_left"), (right, "_right")):
        taken = set(map(loosely, (*added, *names)))
        for name in columns:
            names.append(unused_name(name, suffix, {*added, *names, *columns}) if loosely(name) in taken else name)
    return [*names, *added]


def unused_name(name: Name, suffix: str, taken: Container[object]) -> Name | str:
    renamed: Name | str = name
    while renamed in taken:
        renamed = f"{renamed}{suffix}"
    return renamed
