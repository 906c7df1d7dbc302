"""What the matched columns turn out to hold: which are of use, of what kind each is, and which to block by."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from samewise.reference.cells import Cells, clean_records
from samewise.reference.kinds import LONGEST_VALUE, LOOKED_AT, Kind, kinds_of
from samewise.reference.schema import Schema
from samewise.reference.texts import Texts
from samewise.reference.values import Cleaned
from samewise.runtime.arrays import Array
from samewise.runtime.threads import needing_polars_threads
from samewise.text.splitting import by_character, is_mostly_han

_BLANK, _CONSTANT = "is blank", "has only one value"
_IDLE = "agrees no more often in matching rows than in any others"
_FEW_ROWS = 20
_MOST_SPELLINGS = 200  # A column of more distinct cells cannot be all placeholders, or one value in many spellings.
_TOO_FEW_VALUES = 12  # A column of so few finds no candidates, and only dilutes the others.


@dataclass(frozen=True)
class Profile:
    """Two are equal if an index that was built by one serves the other. The default is of one column of names."""

    used: tuple[int, ...] = (0,)  # of the schema's texts
    kinds: tuple[int, ...] = (Kind.TEXT,)  # beside `used`
    blocked: tuple[int, ...] = (0,)  # positions in `used`
    names: tuple[str, ...] = field(default=(), compare=False)  # beside `used`
    ignored: tuple[str, ...] = field(default=(), compare=False)  # a sentence for each column that is not used
    rows_seen: int = field(default=0, compare=False)
    saw_queries: bool = field(default=False, compare=False)
    within: bool = field(default=False, compare=False)  # whether the reference will meet only itself
    by_character: bool = False  # whether a column is Chinese or Japanese, in which each character is a word

    @staticmethod
    def of(reference: Texts, sample: Texts | None, schema: Schema, *, within: bool = False) -> "Profile":
        names, stated = schema.names, schema.kinds or [""] * len(schema.on)
        if stated in ([""], ["text"]):
            han = all(_is_mostly_han(each.columns[0]) for each in (reference, sample) if each is not None)
            return Profile(rows_seen=len(reference), saw_queries=sample is not None, within=within, by_character=han)
        needing_polars_threads("Matching on several columns")
        tables = [reference] if sample is None else [reference, sample]
        flaws = [_flaw([table.columns[at] for table in tables]) for at in range(len(names))]
        # A constant still refuses a query that differs, if any is yet to come, and may be all that there is to go by.
        if all(flaws) or (sample is None and not within):
            flaws = [flaw if flaw == _BLANK and set(flaws) != {_BLANK} else "" for flaw in flaws]
        used = tuple(at for at, flaw in enumerate(flaws) if not flaw)
        seen = [Texts([table.columns[at] for at in used]).sample() for table in tables]
        kinds, blocked = _kinds(sum(seen[1:], seen[0]).sample(), [stated[at] for at in used])
        ignored = (
            f"Ignored the column {name!r}, which {flaw}." for name, flaw in zip(names, flaws, strict=True) if flaw
        )
        return Profile(
            used,
            kinds,
            blocked,
            tuple(names[at] for at in used),
            tuple(ignored),
            len(reference),
            sample is not None,
            within,
            any(all(_is_mostly_han(table.columns[at]) for table in tables) for at in used),
        )

    @staticmethod
    def of_settings(settings: dict[str, Any]) -> "Profile":
        """The inverse of `settings`. One that an older version wrote may lack some."""
        known = {name: settings[name] for name in vars(Profile()) if name in settings}
        fields: dict[str, Any] = {name: tuple(each) if isinstance(each, list) else each for name, each in known.items()}
        return Profile(**fields)

    def settings(self) -> dict[str, Any]:
        return dict(vars(self))

    def ignoring(self, idle: Array) -> "Profile":
        """Without the used columns that `idle` marks."""
        kept = np.flatnonzero(~idle).tolist()
        blocked = [place for place, at in enumerate(kept) if at in self.blocked]
        told = (f"Ignored the column {self.names[at]!r}, which {_IDLE}." for at in np.flatnonzero(idle))
        return replace(
            self,
            used=tuple(self.used[at] for at in kept),
            kinds=tuple(self.kinds[at] for at in kept),
            blocked=tuple(blocked or range(len(kept))),
            names=tuple(self.names[at] for at in kept),
            ignored=(*self.ignored, *told),
        )

    @property
    def is_names(self) -> bool:
        """Whether there is one column of text, which the model scores alone. Anything else is scored as records."""
        return self.kinds == (Kind.TEXT,)

    @property
    def name_column(self) -> int | None:
        """The first column of text, in which aliases are looked up."""
        return next((at for at, kind in zip(self.used, self.kinds, strict=True) if kind == Kind.TEXT), None)

    def select(self, texts: Texts) -> Texts:
        if len(self.used) == len(texts.columns) and not self.by_character:
            return texts
        columns = [texts.columns[at] for at in self.used]
        if self.by_character:
            columns = [
                pl.Series(by_character(cells.to_list()), dtype=pl.String) if kind <= Kind.PROSE else cells
                for cells, kind in zip(columns, self.kinds, strict=True)
            ]
        return replace(texts, columns=columns)

    def clean(self, texts: Texts) -> Cleaned:
        return self.clean_with_cells(texts)[0]

    def clean_with_cells(self, texts: Texts) -> tuple[Cleaned, Cells | None]:
        """Cleaning records gives their cells, which scoring would otherwise read again."""
        if self.is_names:
            return Cleaned.of(self.select(texts).columns[0]), None
        return clean_records(self.select(texts), self.kinds, self.blocked)

    def is_outgrown(self, before: Texts, after: Texts) -> bool:
        """Whether added rows fill a column that was ignored."""
        unused = set(range(len(before.columns))) - set(self.used)
        return any(_flaw([before.columns[at]]) != _flaw([after.columns[at]]) for at in unused)


def _is_mostly_han(column: pl.Series) -> bool:
    # A glance at the sizes spares any other list the sampling.
    return column.estimated_size() > 1.1 * column.str.len_chars().to_numpy().sum() and is_mostly_han(
        Texts([column]).sample()[:500].columns[0].to_list()
    )


def _flaw(tables: list[pl.Series]) -> str:
    """Why a column is of no use, given its cells in the reference and in the queries; or nothing."""
    signatures = []
    for cells in tables:
        varied = cells.head(10 * _MOST_SPELLINGS).n_unique() > _MOST_SPELLINGS
        if varied or len(distinct := cells.unique()) > _MOST_SPELLINGS:
            signatures.append(np.arange(2, dtype=np.uint64))
            continue
        _, signature, missing = Cleaned.of(distinct.str.head(LONGEST_VALUE))
        if missing.all() and len(cells):
            return _BLANK
        signatures.append(signature[~missing])
    if len(np.unique(np.concatenate(signatures))) != 1:
        return ""
    # In a few rows, one value that looks like a name may be just what makes them the same.
    filled = pl.concat([cells.filter(cells != "") for cells in tables])
    return "" if len(filled) < _FEW_ROWS and filled.str.contains(r"\w\W+\w{3}|\d{5}").any() else _CONSTANT


def _kinds(sample: Texts, stated: list[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Each column's kind, and the columns to block by."""
    columns = [cells.filter(cells != "").head(LOOKED_AT).str.head(LONGEST_VALUE) for cells in sample.columns]
    columns = [cells.filter(~Cleaned.of(cells).missing) for cells in columns]
    kinds = np.array(kinds_of(columns, stated))
    varied = np.array([cells.n_unique() > min(_TOO_FEW_VALUES, len(cells) // 10) for cells in columns])
    varied = (varied | (kinds == Kind.LATITUDE)) & (kinds != Kind.LONGITUDE)
    choices = varied & (kinds != Kind.PROSE) & (kinds != Kind.AMOUNT), varied, np.ones(len(kinds), bool)
    blocked = next(choice for choice in choices if choice.any())
    if not (blocked & (kinds == Kind.TEXT)).any():  # A long title is then the best there is to go by.
        blocked |= kinds == Kind.PROSE
    return tuple(kinds.tolist()), tuple(np.flatnonzero(blocked).tolist())
