"""Invented people: real name parts recombined, with relatives and namesakes beside them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random

import polars as pl

from recipes.shipped_model.damage import LookAlikes, mistype, repunctuate, respace
from recipes.shipped_model.data import LATIN, Data, both_ways, by_first

_PARTICLES = [
    "van",
    "van der",
    "van den",
    "de",
    "de la",
    "von",
    "da",
    "di",
    "dos",
    "del",
    "al",
    "el",
    "bin",
    "le",
    "ter",
]
_COMMON_TITLES = ["Mr", "Mr.", "Mrs", "Ms.", "Miss", "Dr", "Dr.", "Prof.", "Sir", "Rev.", "Hon.", "Capt.", "Sen."]
_HONOURS = ["PhD", "Ph.D.", "MD", "M.D.", "Esq.", "CPA", "OBE", "MBE", "RN", "DDS", "MBA", "QC", "MP"]
_GENERATIONS = {
    "Jr": ["Jr.", "Junior", "Jnr"],
    "Sr": ["Sr.", "Senior", "Snr"],
    "II": ["II", "2nd"],
    "III": ["III", "3rd"],
}


@dataclass(frozen=True)
class Person:
    given: str
    middle: tuple[str, ...]
    particle: str
    family: str
    second_family: str
    generation: str


class People:
    def __init__(self, data: Data, rng: Random) -> None:
        self.rng, self.towns = rng, data.towns
        self.given, self.family = (self._weighted(data[name]) for name in ("person_given_us", "person_surnames_us"))
        self.world = [name.split() for name in data["person_translit_full"]["a"] if 1 <= name.count(" ") <= 2]
        popular = data["person_popular_by_country"].filter(pl.col("text").str.contains(LATIN))
        self.by_country = by_first((entity.rsplit(":", 1)[0], text) for entity, text in popular.rows())
        countries = {key.split(":")[1] for key in self.by_country}
        self.countries = sorted(c for c in countries if {f"forename:{c}", f"surname:{c}"} <= self.by_country.keys())
        self.nicknames = by_first(data["person_nicknames"].rows())
        self.relatives = both_ways(data["person_nicknames"].rows())
        groups = [group for group in data.groups("person_name_tokens") if 1 < len(group) < 40]
        self.renderings = {spelling: group for group in groups for spelling in group}
        titles = data["person_titles"].filter(pl.col("entity").str.starts_with("prefix:"))
        self.titles = titles["text"].to_list() + _COMMON_TITLES * 20
        self.like_given, self.like_family = LookAlikes(self.given[0][:2500]), LookAlikes(self.family[0][:30_000])

    @staticmethod
    def _weighted(table: pl.DataFrame) -> tuple[list[str], list[float]]:
        table = table.sort("count", "text", descending=True)
        return table["text"].to_list(), list(accumulate(table["count"] ** 0.85))

    def __iter__(self) -> Iterator[list[str]]:
        while True:
            family = [self._invent()]
            while self.rng.random() < 0.4:
                family.append(self._sibling(self.rng.choice(family)))
            for person in dict.fromkeys(family):
                yield [self._spell(person, care) for care in (0.25, 1, 1, self.rng.choice((1, 1, 1.8)))]

    def households(self) -> Iterator[list[str]]:
        """Plain names, of which a few share each rare surname. However rare that is, it does not make them one."""
        while True:
            rare = self.rng.choice(self.family[0]) if self.rng.random() < 0.4 else self.rng.choice(self.world)[-1]
            for given in dict.fromkeys(self._draw(self.given) for _ in range(self.rng.randint(1, 3))):
                yield [self._spell(Person(given, (), "", rare, "", ""), care) for care in (0, 0.25, 0.5)]

    def _draw(self, pool: tuple[list[str], list[float]]) -> str:
        return self.rng.choices(pool[0], cum_weights=pool[1])[0]

    def _invent(self) -> Person:
        rng, luck = self.rng, self.rng.random()
        if luck < 0.5:
            given, middle, family, second = (self._draw(pool) for pool in [self.given] * 2 + [self.family] * 2)
        elif luck < 0.65:
            country = rng.choice(self.countries)
            parts = ["forename"] * 2 + ["surname"] * 2
            given, middle, family, second = (rng.choice(self.by_country[f"{part}:{country}"]) for part in parts)
        else:
            (given, *_, family), (middle, *_, second) = rng.choice(self.world), rng.choice(self.world)
        return Person(
            given,
            rng.choices([(), (middle,), (middle, self._draw(self.given))], [45, 48, 7])[0],
            rng.choice(_PARTICLES) if rng.random() < 0.08 else "",
            family,
            second if rng.random() < 0.1 else "",
            rng.choice(list(_GENERATIONS)) if rng.random() < 0.05 else "",
        )

    def _look_alike(self, name: str, among: LookAlikes) -> str:
        other = among.of(name, self.rng, fewest_edits=self.rng.choice((1, 2)))
        related = self.relatives.get(name.lower(), []) + self.renderings.get(name.lower(), [])
        return self._draw(self.given) if other.lower() in related else other

    def _sibling(self, person: Person) -> Person:
        rng, other = self.rng, self._invent()
        if person.generation and rng.random() < 0.8:
            return replace(person, generation=rng.choice(list(_GENERATIONS)))
        luck = rng.random()
        if luck < 0.1 and person.middle and other.middle and person.middle[0][0] != other.middle[0][0]:
            return replace(person, middle=other.middle)
        middle = rng.choice((person.middle, other.middle, other.middle))
        if luck < 0.35:
            return replace(person, given=other.given, middle=middle)
        if luck < 0.65:
            return replace(person, given=self._look_alike(person.given, self.like_given), middle=middle)
        if luck < 0.75:
            return replace(person, family=other.family, middle=middle)
        return replace(person, family=self._look_alike(person.family, self.like_family), middle=middle)

    def _nicknames(self, name: str) -> list[str]:
        """Those on the list or, now and then, some formed in the usual ways."""
        stem = re.match(r"[^aeiou]*[aeiou]+[^aeiou]", name)
        if stem and self.rng.random() < 0.2:
            return [stem[0] + ending for ending in ("", "", "y", "ie", stem[0][-1] + "y", stem[0][-1] + "ie")]
        return self.nicknames.get(name, [])

    def _spell(self, person: Person, looseness: float) -> str:
        rng = self.rng

        def happens(chance: float) -> bool:
            return rng.random() < chance * looseness

        def rendered(name: str, chance: float) -> str:
            others = [other for other in self.renderings.get(name.lower(), []) if other.isascii()]
            return rng.choice(others).title() if others and happens(chance) else name

        given, middle = rendered(person.given, 0.1), list(person.middle)
        if happens(0.3) and (nicknames := self._nicknames(given.lower())):
            nickname = rng.choice(nicknames).title()
            given = f'{given} "{nickname}"' if happens(0.08) else nickname
        if middle and happens(0.025):  # Known by a middle name.
            given, middle = middle[0], []
        elif rng.random() < 0.4:
            middle = middle[: rng.randrange(len(middle))] if middle else []
        elif rng.random() < 0.35:
            middle = [f"{name[0]}." for name in middle]
        if happens(0.09):
            given, middle = rng.choice(("", " ", " ")).join(f"{name[0]}." for name in [given, *middle]), []
            given = given.replace(".", "") if happens(0.3) else given
        family = rendered(person.family, 0.04)
        if happens(0.01):  # Another name altogether, by marriage or by habit.
            given, family = rng.choice(((self._draw(self.given), family), (given, self._draw(self.family))))
        if person.second_family and not happens(0.35):
            family += rng.choice(" -") + person.second_family
        first, particle = " ".join([given, *middle]), "" if happens(0.15) else person.particle
        orders = ["{0} {1} {2}", "{1} {2}, {0}", "{2}, {0} {1}", "{1} {2} {0}"]
        text = rng.choices(orders, [68, 18, 6, 8])[0].format(first, particle, family)
        if happens(0.1):
            text = f"{rng.choice(self.titles)} {f'{particle} {family}' if happens(0.1) else text}"
        if person.generation and not happens(0.25):
            text += rng.choice((" ", ", ")) + rng.choice([person.generation, *_GENERATIONS[person.generation]])
        if happens(0.04):
            text += rng.choice((" ", ", ")) + rng.choice(_HONOURS)
        elif happens(0.02):
            text += rng.choice((f" of {rng.choice(self.towns)}", f", {rng.choice(self.titles)} {family}"))
        if happens(0.025):
            text = respace(text, rng)
        return " ".join(repunctuate(mistype(text, rng, 0.3 * looseness**2), rng).split())
