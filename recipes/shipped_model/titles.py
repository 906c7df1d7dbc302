"""Names of no known kind, so that the scorer can fall back on which words are rare in the list at hand."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from recipes.shipped_model.damage import mistype
from recipes.shipped_model.data import Data
from recipes.shipped_model.organisations import COUNTRIES, OPPOSITES

_ENDINGS = ("", "s", "an", "ian", "al", "e", "ia", "ish")


@dataclass(frozen=True)
class Title:
    words: tuple[str, ...]
    qualifier: str  # what tells it from its namesakes: a place, a year, a maker


class Titles:
    def __init__(self, data: Data, rng: Random) -> None:
        self.data, self.rng = data, rng
        self.common: list[str] = []

    def _word(self) -> str:
        return self.rng.choice(
            self.rng.choice([self.data.organisation_words] * 3 + [self.data.towns, self.data.surnames])
        )

    def _qualifier(self) -> str:
        rng = self.rng
        return rng.choice(
            (rng.choice(self.data.towns), rng.choice(COUNTRIES), rng.choice(self.data.states)[0], self._word())
        )

    def __iter__(self) -> Iterator[list[str]]:
        rng = self.rng
        while True:
            # A list of one kind of thing has its own common words, which say little however rare they are elsewhere.
            self.common = [self._word() for _ in range(rng.randint(3, 16))]
            length, qualified = rng.choice((1, 2, 2, 4)), rng.choice((0.05, 0.2, 0.5))
            for _ in range(400):
                family = [self._invent(length, qualified)]
                while rng.random() < 0.42:
                    family.append(self._relative(rng.choice(family)))
                for title in dict.fromkeys(family):
                    usual = " ".join(title.words) + (f" ({title.qualifier})" if title.qualifier else "")
                    yield [usual, self._retitle(title), self._retitle(title)]

    def _invent(self, length: int, qualified: float) -> Title:
        rng = self.rng
        words = [self._word() for _ in range(rng.choice((1, 1, 1, 2, 2, 3)))]
        for word in rng.sample(self.common, min(rng.randint(length // 2, length), 3)):
            words.insert(rng.choice((0, len(words), len(words))), word)
        if len(words) > 2 and rng.random() < 0.35:
            words.insert(rng.randrange(1, len(words)), rng.choice(("of", "of the", "and", "in", "de", "for")))
        luck = rng.random()
        if luck < 0.12:
            words.insert(0, str(rng.randint(1900, 2020)))
        elif luck < 0.18:
            words.insert(rng.randint(1, len(words)), str(rng.randint(1, 24)))
        elif luck < 0.26:
            words.insert(rng.randint(0, len(words)), rng.choice(rng.choice(OPPOSITES)))
        return Title(tuple(words), self._qualifier() if rng.random() < qualified else "")

    def _relative(self, title: Title) -> Title:
        """Another thing of the same family: a namesake, its parent, its child, or one with another telling word."""
        rng, words, luck = self.rng, list(title.words), self.rng.random()
        if rng.random() < (0.7 if title.qualifier else 0.08):
            return replace(title, qualifier="" if luck < 0.2 else self._qualifier())
        telling = [at for at, word in enumerate(words) if word not in self.common and not word.islower()] or [0]
        series = [at for at in telling if words[at].isdigit() or any(words[at] in group for group in OPPOSITES)]
        at = rng.choice(series if series and rng.random() < 0.7 else telling)
        if luck < 0.25 and len(words) > 1:
            del words[at]
        elif words[at].isdigit():
            words[at] = str(abs(int(words[at]) + rng.choice((-2, -1, 1, 2))))
        elif at in series:
            words[at] = rng.choice(next(group for group in OPPOSITES if words[at] in group))
        elif luck < 0.4:
            words.append(self._word())
        else:
            words[at] = self.data.look_alikes.of(words[at], rng) if luck < 0.55 else self._word()
        return replace(title, words=tuple(words))

    def _retitle(self, title: Title) -> str:
        rng, words = self.rng, list(title.words)
        if len(words) > 1 and rng.random() < 0.16:  # A new name, which keeps only some of the old one.
            for at in rng.sample(range(len(words)), rng.randint(1, len(words) - 1)):
                if not words[at].isdigit() and (words[at] in self.common or rng.random() < 0.6):
                    words[at] = rng.choice(("", self._word(), rng.choice(self.common)))
            words = [word for word in words if word]
        for _ in range(rng.choice((0, 1, 1, 2) if title.qualifier else (1, 1, 2, 2, 3))):
            words = self._edit(words)
        text, qualifier = " ".join(" ".join(words).split()), title.qualifier
        if not qualifier:
            return (
                f"{text} ({rng.choice((self._qualifier(), rng.choice(self.common)))})" if rng.random() < 0.15 else text
            )
        forms = [
            "{0} ({1})",
            "{0}, {1}",
            "{0} of {1}",
            "{1} {0}",
            "{0} ({1}, {2})",
            "{0} ({1} {3})",
            "{0}",
            "{0} ({2})",
        ]
        return rng.choices(forms, [40, 10, 8, 8, 10, 6, 15, 8])[0].format(
            text, qualifier, self._qualifier(), rng.choice(self.common)
        )

    def _edit(self, words: list[str]) -> list[str]:
        rng, words = self.rng, words.copy()
        at, luck = rng.randrange(len(words)), rng.random()
        filler = rng.choice(self.common) if rng.random() < 0.75 else self._word()
        spare = [at for at, word in enumerate(words) if word in self.common or word.islower()]
        if luck < 0.25:
            words.insert(rng.choice((0, at, len(words))), filler)
        elif luck < 0.65 and spare and len(words) > 1:
            words[rng.choice(spare)] = rng.choice(("", filler, filler))
        elif luck < 0.8:
            words = words[at:] + ["of"] * (rng.random() < 0.4 and at > 0) + words[:at]
        elif luck < 0.93 and len(words[at]) > 5:
            words[at] = words[at][: -rng.randint(1, 2)] + rng.choice(_ENDINGS)
        else:
            words[at] = mistype(words[at], rng, 1)
        return [word for word in words if word]


def unspaced_names(data: Data, rng: Random) -> Iterator[list[str]]:
    """Organisations in Chinese characters. Such a name is one long word, of which the first few characters tell."""
    names = [name for source in ("company_ror", "company_osm_brands") for name in data[source]["text"]]
    names = sorted({name for name in names if len(name) > 3 and all("一" <= character <= "鿿" for character in name)})
    forms = [("有限公司", "股份有限公司", "公司", "集团有限公司"), ("株式会社", "(株)"), ("",), ("",)]
    for name in names:
        form = rng.choice(forms)
        for member in {name: 0, rng.choice(names)[:2] + name[2:]: 0, name[:2] + rng.choice(names)[2:]: 0}:
            yield [member + form[0], member + rng.choice(form), member, f"{member[:2]} {member[2:]}{form[0]}"]
