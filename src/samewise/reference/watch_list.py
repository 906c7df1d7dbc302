"""What a watch list's columns hold, by the list alone: a name, perhaps in parts, and details beside it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.files.columns import listed
from samewise.model.lexicon import KINDS_OF_TEXT, PROFILE, Lexicon
from samewise.reference.kinds import LOOKED_AT, Kind
from samewise.reference.profile import Profile
from samewise.reference.schema import Schema, joined_parts
from samewise.reference.texts import Texts, mixed_hashes
from samewise.reference.values import Cleaned
from samewise.runtime.errors import InputError
from samewise.text.words import DIGIT

_PERSONAL = PROFILE.index("given"), PROFILE.index("family")


@dataclass(frozen=True)
class WatchListProfile(Profile):
    """The columns `blocked` are the parts of the name."""

    @staticmethod
    def of_list(texts: Texts, schema: Schema, lexicon: Lexicon) -> "WatchListProfile | None":
        """None if the columns are not meant to hold a name, as in a list of codes."""
        plain = Profile.of(texts, None, schema)
        columns = Texts(texts.columns).sample()[:LOOKED_AT].columns
        worded = [at for at, kind in enumerate(plain.kinds) if kind == Kind.TEXT]
        blank = [at for at in range(len(columns)) if at not in plain.used]
        if not worded and not blank:
            return None
        parts, personal, several = _name_parts([columns[plain.used[at]] for at in worded], lexicon)
        blocked = tuple(worded[at] for at in parts)
        # What is left must not be taken for the name, if the name is what went missing.
        if blank and not personal and (not several or blank[0] < plain.used[blocked[0]]):
            raise unusable_list([schema.names[at] for at in blank])
        return WatchListProfile(plain.used, plain.kinds, blocked, plain.names or tuple(schema.names), plain.ignored)

    @property
    def details(self) -> list[int]:
        """Positions in `used`."""
        return [at for at in range(len(self.used)) if at not in self.blocked]

    @property
    def name_column(self) -> int:
        return self.used[self.blocked[0]]

    def name_of(self, selected: Texts) -> pl.Series:
        return joined_parts(selected.frame().select(map(str, self.blocked)))

    def details_of(self, selected: Texts) -> Texts:
        return Texts([selected.columns[at] for at in self.details])

    def clean_with_cells(self, texts: Texts) -> tuple[Cleaned, None]:
        return self.clean_selected(self.select(texts)), None

    def clean_selected(self, selected: Texts) -> Cleaned:
        """A row without a name keeps no word, but may still be found by its passport."""
        words, signatures, missing = Cleaned.of(name := self.name_of(selected))
        if not self.details:
            return Cleaned(words, signatures, missing)
        if (missing & (words.lengths() > 0)).any():
            words = Cleaned.of(name.clone().scatter(np.flatnonzero(missing), "")).words
        details = self.details_of(selected)
        blank = np.all([(cells == "").to_numpy() for cells in details.columns], axis=0)
        return Cleaned(words, mixed_hashes(np.column_stack([signatures, details.hashes()])), missing & blank)


def unusable_list(names: list[str]) -> InputError:
    return InputError(
        f"The list to screen against has no usable name in {listed(names)}, so it would clear everyone: check that it "
        "was read whole, and that these are the right columns."
    )


def _name_parts(columns: list[pl.Series], lexicon: Lexicon) -> tuple[list[int], bool, bool]:
    """The column that is most like a list of names; and if it holds only part of a person's, the other parts.

    Also gives whether that column is of people's names, and whether most have several words.
    """
    if not columns:
        return [], False, False
    variety, personal, several = np.zeros((3, len(columns)))
    for at, cells in enumerate(columns):
        words, signatures, missing = Cleaned.of(cells)
        words = words.take(np.flatnonzero(~missing))
        if len(words.ids):
            uses = lexicon.profiles[lexicon.entries(words.vocabulary.hashes[words.ids]), :KINDS_OF_TEXT]
            digits = words.vocabulary.letters[words.vocabulary.offsets[words.ids]] >= DIGIT
            # A word that the lexicon lacks is more often a person's name than a country's or a town's.
            personal[at] = np.where(uses.any(axis=1), np.isin(uses.argmax(axis=1), _PERSONAL), 0.6 * ~digits).mean()
            several[at], numbered = (words.lengths() > 1).mean(), digits.sum() / len(words.lengths())
            variety[at] = len(np.unique(signatures[~missing])) / (1 + 4 * numbered)
    fit = variety * np.where((personal > 0.5) | (several > 0.5), 1, 0.3)
    main = int(np.argmax(fit >= fit.max() / 2))
    in_parts = personal[main] > 0.5 and several[main] < 0.8
    return np.flatnonzero(personal > 0.5).tolist() if in_parts else [main], personal[main] > 0.5, several[main] > 0.5
