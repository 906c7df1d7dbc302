"""Nested tuples and dataclasses of arrays and numbers, as the flat dictionary of arrays that an archive holds."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from itertools import count, takewhile
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from samewise.runtime.arrays import Array

Tree = TypeVar("Tree")


def _field_names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)] if is_dataclass(kind) else list(getattr(kind, "_fields", ()))


def flatten(tree: Any, prefix: str = "") -> dict[str, Array]:
    if names := _field_names(type(tree)):
        branches = [(name, getattr(tree, name)) for name in names]
    elif isinstance(tree, tuple):
        branches = [(str(at), branch) for at, branch in enumerate(tree)]
    else:
        return {prefix.rstrip("."): np.atleast_1d(tree)}
    return {key: leaf for name, branch in branches for key, leaf in flatten(branch, f"{prefix}{name}.").items()}


def unflatten(kind: type[Tree], arrays: Mapping[str, Array], prefix: str = "") -> Tree:
    """The annotations of `kind` say what each array was. A plain tuple must be one of arrays."""
    tree: Any
    if names := _field_names(kind):
        hints = get_type_hints(kind)
        tree = kind(*(unflatten(hints[name], arrays, f"{prefix}{name}.") for name in names))
    elif get_origin(kind) is tuple:
        places = takewhile(lambda at: f"{prefix}{at}" in arrays, count())
        tree = tuple(unflatten(get_args(kind)[0], arrays, f"{prefix}{at}.") for at in places)
    else:
        tree = arrays[prefix.rstrip(".")]
        tree = tree.item() if kind in (int, float) else tree
    return tree
