"""Real addresses in the layouts of their countries, with the doors next to them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import polars as pl

from recipes.shipped_model.damage import mistype, near_number, repunctuate, respace
from recipes.shipped_model.data import Data, both_ways
from samewise.text.numbers import CARDINALS, ORDINALS

_LANGUAGES = {
    "DE": "de",
    "AT": "de",
    "CH": "de",
    "FR": "fr",
    "BE": "fr",
    "ES": "es",
    "MX": "es",
    "AR": "es",
    "NL": "nl",
}
_LANGUAGES |= {"IT": "it", "BR": "pt", "PT": "pt", "PL": "pl", "SE": "sv", "RU": "ru", "CZ": "cs", "FI": "fi"}
_NUMBER_FIRST = {"US", "CA", "GB", "FR", "AU", "NZ", "IE", "ZA", "IN", "SG"}
_COUNTRY_NAMES = {"US": ["USA", "United States"], "GB": ["UK", "United Kingdom", "England"], "CA": ["Canada"]}
_COUNTRY_NAMES |= {"DE": ["Germany", "Deutschland"], "FR": ["France"], "ES": ["Spain", "España"], "NL": ["Nederland"]}
_DIRECTIONS = {"n": "north", "s": "south", "e": "east", "w": "west"}
_DIRECTIONS |= {"ne": "northeast", "nw": "northwest", "se": "southeast", "sw": "southwest"}
_STREET_TYPES = {"st": "street", "ave": "avenue", "rd": "road", "dr": "drive", "blvd": "boulevard", "ln": "lane"}
_STREET_TYPES |= {"ct": "court", "pl": "place", "pkwy": "parkway", "ter": "terrace", "cir": "circle", "cl": "close"}
_UNIT_WORDS = [
    ["Apt", "Apartment", "Apt.", "#", "Unit", "No."],
    ["Suite", "Ste", "Ste.", "#", "Unit"],
    ["Flat", "Apt", "Flat"],
]
_UNIT_WORDS += [["Floor", "Fl", "Level"], ["Room", "Rm"], ["Building", "Bldg"]]
_BUILDINGS = ["House", "Hall", "Building", "Centre", "Center", "Court", "Tower", "Plaza", "School", "Church", "Lodge"]
_BOXES = ["PO Box", "P.O. Box", "P O Box", "Post Office Box", "Box", "POB"]
_ORDINAL = re.compile(r"\b(\d{1,3})(?:st|nd|rd|th)\b", re.I)


@dataclass(frozen=True)
class Address:
    number: str
    street: str  # empty for a post office box
    building: str
    city: str
    region: str
    postcode: str
    country: str
    unit: str = ""
    unit_kind: int = 0


def _ordinal(value: int) -> str:
    return f"{value}{'th' if 10 < value % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(value % 10, 'th')}"


def _in_words(value: int) -> str:
    compound = 20 < value < 100 and value % 10
    return f"{CARDINALS[value - value % 10]}-{ORDINALS[value % 10]}" if compound else ORDINALS.get(value, "")


class Addresses:
    def __init__(self, data: Data, parts: pl.DataFrame, rng: Random, *, street_line_only: bool = False) -> None:
        self.data, self.rng, self.street_line_only = data, rng, street_line_only
        parts = parts.drop("text").drop_nulls("street").fill_null("")
        parts = parts.unique(["number", "street", "city"], keep="first", maintain_order=True)
        self.addresses = [Address(*row) for row in parts.sort("country", "city", "street", "number").rows()]
        short = data["address_abbreviations_mapbox"].with_columns(pl.col("canonical", "variant").str.to_lowercase())
        short = short.filter(~pl.col("kind").is_in(["number", "ordinal"]))
        self.variants = {key[0]: both_ways(rows["canonical", "variant"].rows()) for key, rows in short.group_by("lang")}
        for table in (_DIRECTIONS, _STREET_TYPES):  # The usual forms, rather than every listed one.
            self.variants["en"] |= both_ways(table.items())
        self.states = both_ways(data.states)

    def __iter__(self) -> Iterator[list[str]]:
        for address in self.addresses:
            family = [self._elaborate(address)]
            while self.rng.random() < 0.45:
                family.append(self._neighbour(self.rng.choice(family)))
            for member in dict.fromkeys(family):
                yield [self._write(member, looseness) for looseness in (0.25, 1, 1, 1)]

    def _unit(self) -> str:
        rng = self.rng
        return rng.choice(
            (
                str(rng.randint(1, 20)),
                str(rng.randint(100, 900)),
                f"{rng.randint(1, 15)}{rng.choice('ABCDEF')}",
                rng.choice("ABCD"),
            )
        )

    def _elaborate(self, address: Address) -> Address:
        """Add what the public lists have too few of: flats, ranges, boxes and numbered streets."""
        rng, luck = self.rng, self.rng.random()
        if len(address.building) < 6:
            address = replace(address, unit=address.building.lstrip("#"), building="")
        if luck < 0.15 and not address.building:
            return replace(
                address, unit=self._unit(), unit_kind=rng.choices(range(len(_UNIT_WORDS)), [5, 4, 4, 1, 1, 1])[0]
            )
        if luck < 0.19 and address.number.isdecimal():
            return replace(address, number=f"{address.number}-{int(address.number) + rng.choice((2, 2, 4, 6))}")
        if address.country in ("US", "CA"):
            if luck < 0.22:
                return replace(address, number=str(rng.randint(1, 9999)), street="", unit="")
            direction = rng.choice(["", *list(_DIRECTIONS)[:4]])
            if luck < 0.3:
                kind = rng.choice(("St", "St", "Ave", "Pl"))
                return replace(address, street=f"{direction} {_ordinal(int(130 ** rng.random()))} {kind}".strip())
            if luck < 0.35:
                return replace(address, street=f"{address.street} {rng.choice(list(_DIRECTIONS))}")
            if luck < 0.45 and len(address.street.split()[0]) > 2:
                return replace(address, street=f"{direction} {address.street}".strip())
        return address

    def _neighbour(self, address: Address) -> Address:
        rng, luck = self.rng, self.rng.random()
        words, other = address.street.lower().split(), rng.choice(self.addresses)
        if address.unit and luck < 0.7:
            changed = re.sub(r"\d+", lambda digits: near_number(digits[0], rng), address.unit)
            relettered = re.sub(r"[A-Z]$", rng.choice("ABCDEF"), address.unit)
            return replace(address, unit=rng.choice((changed, relettered, self._unit())))
        if luck < 0.35 and _ORDINAL.search(address.street):
            return replace(
                address, street=_ORDINAL.sub(lambda n: _ordinal(int(near_number(n[1], rng))), address.street)
            )
        if 0.35 < luck < 0.7 and (
            found := [word for word in words if word in _DIRECTIONS or word in _DIRECTIONS.values()]
        ):
            others = [short for short, long in _DIRECTIONS.items() if found[0] not in (short, long)]
            words[words.index(found[0])] = rng.choice(
                others[:3] if len(_DIRECTIONS.get(found[0], found[0])) < 6 else others[4:]
            )
            return replace(address, street=" ".join(words))
        luck = rng.random()
        if luck < 0.2 and words:
            at = max(
                range(len(words)), key=lambda index: len(words[index]) * (words[index] not in _STREET_TYPES.values())
            )
            words[at] = max(other.street.split(), key=len) if luck < 0.07 else self.data.look_alikes.of(words[at], rng)
            postcode = re.sub(r"\d(?=\D*$)", str(rng.randrange(10)), address.postcode)
            return replace(
                address, street=" ".join(words), building="", postcode=rng.choice((postcode, address.postcode))
            )
        if luck < 0.24 and not words:  # A box and a house may share a number.
            return replace(address, street=other.street)
        if luck < 0.21 and address.country in ("US", "CA"):
            return replace(address, street="", unit="", building="")
        if luck < 0.28 and address.city != other.city and not self.street_line_only:
            return replace(address, city=other.city, region=other.region, postcode=other.postcode, building="")
        if luck < 0.32 and address.number.isdecimal():
            return replace(address, number=address.number + rng.choice("AB"))
        shift = rng.choice((0, 0, 2, 6, 100)) if "-" in address.number else 0
        number = re.sub(
            r"\d+", lambda n: str(int(n[0]) + 4 * shift) if shift else near_number(n[0], rng), address.number
        )
        return replace(address, number=number, building="") if number != address.number else address

    def _street(self, address: Address, looseness: float) -> str:
        rng = self.rng
        language = _LANGUAGES.get(address.country, "fr" if address.region == "QC" else "en")
        variants, words = self.variants.get(language, {}), address.street.lower().replace(".", " ").split()
        if language == "en" and len(words) > 1 and rng.random() < 0.12 * looseness:
            words = words[:-1] if words[-1] in _STREET_TYPES or words[-1] in _STREET_TYPES.values() else words
        if len(words) > 2 and words[0] in _DIRECTIONS and rng.random() < 0.12 * looseness:
            words = rng.choice((words[1:], words[1:], [*words[1:], words[0]]))
        if language != "en" and rng.random() < 0.15 * looseness:
            words = [word for word in words if word not in ("de", "la", "du", "des", "del", "calle")] or words
        text = " ".join(
            rng.choice(variants[word]) if word in variants and rng.random() < 0.4 else word for word in words
        )
        if rng.random() < 0.5:
            text = re.sub(
                r"(?<=\w) ?(straße|straat)$", lambda end: rng.choice(("str.", "str", f" {end[1]}", " str.")), text
            )

        def ordinal(found: re.Match[str]) -> str:
            return rng.choice((found[0], found[0], found[1], _in_words(int(found[1])) or found[0]))

        return _ORDINAL.sub(ordinal, text)

    def _write(self, address: Address, looseness: float) -> str:
        rng = self.rng

        def happens(chance: float) -> bool:
            return rng.random() < chance * looseness

        number = address.number
        if "-" in number and happens(0.5):
            first, last = number.split("-", 1)
            number = rng.choice(
                (first, f"{first} - {last}", f"{first} to {last}", f"{first}/{last}", f"{first}-{last[-2:]}")
            )
        street = self._street(address, looseness)
        if not street:
            line = f"{rng.choice(_BOXES)} {number}"
        elif (address.country in _NUMBER_FIRST) != happens(0.05):
            line = f"{number}{rng.choice('     ,')} {street}"
        else:
            line = f"{street}{rng.choice('     ,')} {number}"
        if address.unit and not happens(0.1):
            unit = f"{rng.choice(_UNIT_WORDS[address.unit_kind])} {address.unit}"
            line = rng.choices(
                [f"{line} {unit}", f"{line}, {unit}", f"{unit}, {line}", f"{address.unit}-{line}"], [8, 5, 6, 1]
            )[0]
        elif not address.unit and happens(0.03):
            line += rng.choice(
                (
                    f" Suite {rng.randint(1, 9)}00",
                    f", {_ordinal(rng.randint(1, 9))} Floor",
                    f" PO Box {rng.randint(1, 999)}",
                )
            )
        if address.building and not happens(0.4):
            line = f"{address.building}, {line}"
        elif happens(0.05):
            name = f"{rng.choice(self.data.organisation_words)} {rng.choice(_BUILDINGS)}"
            line = rng.choice((f"{name}, {line}", f"{name}, {line}", f"{line} ({name})"))
        parts = [line] if self.street_line_only or happens(0.08) else [line, *self._place(address, looseness)]
        if happens(0.04):
            parts = parts[1:] + parts[:1] if rng.random() < 0.5 else parts[::-1]
        text = ", ".join(part for part in parts if part.strip())
        text = respace(text, rng) if happens(0.04) else text
        return " ".join(repunctuate(mistype(text, rng, 0.25 * looseness**2), rng).split())

    def _place(self, address: Address, looseness: float) -> list[str]:
        rng = self.rng
        city, region, postcode = (
            "" if rng.random() < chance * looseness else part
            for part, chance in ((address.city, 0.07), (address.region, 0.2), (address.postcode, 0.25))
        )
        if rng.random() < 0.02 * looseness:  # Postal towns and districts go by several names.
            city = rng.choice(
                (f"{rng.choice(self.data.towns)}, {city}", rng.choice(self.data.towns) if postcode else city)
            )
        if rng.random() < 0.15:
            region = rng.choice(self.states.get(region.lower(), [region]))
        luck = rng.random()
        if luck < 0.1 and address.country == "US" and postcode:
            postcode += rng.choice(("-", "-", "")) + f"{rng.randrange(10_000):04}"
        elif luck < 0.3:
            postcode = postcode.replace(" ", "")
        elif luck < 0.3 + 0.04 * looseness and postcode.isdecimal():  # Large sites have a postcode of their own.
            postcode = postcode[:-2] + f"{rng.randrange(100):02}"
        country = rng.choice(_COUNTRY_NAMES.get(address.country, [""])) if rng.random() < 0.06 else ""
        if address.country in _NUMBER_FIRST - {"FR"}:
            return [city, f"{region} {postcode}", country]
        return [f"{postcode} {city}", region, country]
