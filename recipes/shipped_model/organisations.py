"""Real organisations' names, respelled as ledgers and affiliation lines do, with invented siblings beside them."""

import re
from collections.abc import Iterator
from random import Random

import polars as pl

from recipes.shipped_model.damage import contract, mistype, near_number, repunctuate, respace
from recipes.shipped_model.data import LATIN, Data
from samewise.text.numbers import CARDINALS, NUMERALS

LEGAL_FORMS = [
    forms.split("|")
    for forms in (
        *("private limited|pvt ltd|pvt. ltd.|p ltd|pvt limited", "limited|ltd|ltd.", "incorporated|inc|inc."),
        *("corporation|corp|corp.", "company|co|co.", "llc|l.l.c.|limited liability company", "plc|p.l.c."),
        *("lp|l.p.|limited partnership", "llp|l.l.p.|limited liability partnership", "gmbh|g.m.b.h.", "b.v.|bv"),
        *("n.v.|nv", "s.a.|sa", "ag|aktiengesellschaft", "s.r.l.|srl", "s.p.a.|spa", "ab|aktiebolag", "a/s|as", "oy"),
        *("aps", "s.l.|sl", "sarl|s.a.r.l.", "sas|s.a.s.", "pty ltd|pty limited|proprietary limited", "pte ltd"),
    )
]
SHORT_FORMS = {
    long: shorts.split("/")
    for long, shorts in (
        pair.split(":")
        for pair in [
            "international:intl/int'l/internat",
            "manufacturing:mfg/manuf",
            "management:mgmt/mgt",
            "holdings:hldgs",
            "holding:hldg",
            "services:svcs/serv",
            "service:svc",
            "national:natl/nat'l",
            "association:assn/assoc",
            "associates:assoc/assocs",
            "brothers:bros",
            "department:dept",
            "university:univ/uni",
            "institute:inst",
            "technology:tech",
            "technologies:tech/techs",
            "group:grp",
            "financial:finl/fin",
            "investment:inv/invt",
            "investments:invs/invts",
            "development:dev/devt",
            "systems:sys",
            "industries:ind/inds",
            "engineering:eng/engg",
            "laboratories:labs",
            "laboratory:lab",
            "center:ctr/centre",
            "centre:ctr/center",
            "hospital:hosp",
            "medical:med",
            "marketing:mktg",
            "equipment:equip/eqpt",
            "construction:constr/const",
            "insurance:ins",
            "saint:st",
            "products:prods",
            "properties:props",
            "partners:ptnrs",
            "capital:cap",
            "trust:tr",
            "fund:fd",
            "bank:bk",
            "federal:fed",
            "mount:mt",
            "government:govt",
            "american:amer",
            "enterprises:ent/entpr",
            "communications:comms",
            "distribution:dist/distr",
            "company:co",
            "transport:trans/trnsp",
            "solutions:solns",
            "consulting:cons",
            "chemical:chem",
            "electric:elec",
            "general:gen/genl",
        ]
    )
}
OPPOSITES = [
    words.split()
    for words in (
        "North South East West Central",
        "Northern Southern Eastern Western",
        "Europe Asia Americas Africa Pacific",
        "UK USA Canada France Germany India Japan China Australia Ireland Mexico Brazil",
        "A B C D",
        "Men's Women's Youth Junior Senior",
        "Alpha Beta Gamma Delta",
    )
]
COUNTRIES = [
    "USA",
    "USA",
    "USA",
    "U.S.A.",
    "UK",
    "Canada",
    "Germany",
    "France",
    "Italy",
    "Spain",
    "China",
    "Japan",
    "India",
    "Australia",
    "Brazil",
    "Korea",
    "Israel",
    "Switzerland",
    "Netherlands",
    "Sweden",
    "Denmark",
    "Greece",
    "Singapore",
    "Austria",
    "Belgium",
    "Poland",
    "Finland",
    "Norway",
    "Taiwan",
]
_FIELDS = """Physics|Chemistry|Mathematics|Biology|Medicine|Surgery|Economics|History|Psychology|Law|Statistics|Nursing|
Computer Science|Computing|Informatics|Electrical Engineering|Mechanical Engineering|Information Systems|Public Health|
Earth Sciences|Management|Education|Engineering|Pharmacy|Geography|Sociology|Materials Science|Technology|Science"""
_UNITS = ["Department of {}"] * 4 + ["Dept. of {}", "School of {}", "Faculty of {}", "{} Department", "{} Dept."]
_UNITS += ["Institute of {}", "Center for {}", "{} Laboratory", "Division of {}", "College of {}", "{} Group"]
_INSTITUTIONS = ["University of {}"] * 4 + ["{} University", "{} State University", "Technical University of {}"]
_INSTITUTIONS += ["{} Institute of Technology", "{} University of Science and Technology", "{} General Hospital"]
_INSTITUTIONS += ["{} Medical Center", "{} College", "City University of {}", "{} School of Economics", "{} Research"]
_DESKS = ["Accounts Payable", "Head Office", "HQ", "Purchasing", "Billing Dept", "Sales Office", "Legal Department"]
_SMALL_WORDS = {"of", "and", "the", "for", "de", "&", "in", "at", "la", "du", "der", "für"}

_FORM_OF = {form: forms for forms in LEGAL_FORMS for form in forms}
_ENDING = re.compile(rf",? ({'|'.join(map(re.escape, sorted(_FORM_OF, key=len, reverse=True)))})\.?$", re.I)
_NUMERAL_VALUES = {numeral: value for value, numeral in NUMERALS.items()}


def without_form(name: str) -> tuple[str, str]:
    ending = _ENDING.search(name)
    return (name[: ending.start()], ending[1].lower()) if ending else (name, "")


def initials(words: list[str]) -> str:
    return "".join(word[0] for word in words if word.lower() not in _SMALL_WORDS and word[0].isalpha()).upper()


class Organisations:
    """Yields the spellings of each name of `names` in turn. Sorted names bring real siblings together."""

    def __init__(self, data: Data, names: list[str], rng: Random) -> None:
        self.data, self.rng = data, rng
        table = pl.DataFrame({"name": names, "core": [without_form(name)[0] for name in names]})
        table = table.filter(pl.col("name").str.contains(LATIN), pl.col("core").str.contains(r"\w\w"))
        # Names that differ only in legal form or spacing are often one firm, listed twice.
        key = pl.col("core").str.to_lowercase().str.replace_all(r"\band\b|\bthe\b|\W", "")
        self.names = table.filter(key.is_first_distinct()).sort(pl.col("name").str.to_lowercase())["name"].to_list()
        counts = table["core"].str.to_lowercase().str.split(" ").explode().value_counts()
        self.generic = set(counts.filter(pl.col("count") > len(names) / 1500)["core"])

    def __iter__(self) -> Iterator[list[str]]:
        for name in self.names:
            family = self._siblings(name) if self.rng.random() < 0.28 else [name]
            for member in dict.fromkeys(family):
                yield self.spellings(member)

    def spellings(self, name: str) -> list[str]:
        town = self.rng.choice(self.data.towns)
        return [name, *(self._respell(name, town) for _ in range(3))]

    def _siblings(self, name: str) -> list[str]:
        rng = self.rng
        core, form = without_form(name)
        words, luck = core.split(), rng.random()
        if luck < 0.18:
            style = rng.choice(
                (str, str, lambda n: NUMERALS[n].upper(), lambda n: NUMERALS[n].upper(), "No. {}".format)
            )
            first = rng.choice((1, 1, 2, 2, 3, 5, 7, 11, 18))
            series = [f"{core} {style(number)} {form}" for number in range(first, first + rng.randint(2, 4))]
            return series + [name] * (rng.random() < 0.3)
        if luck < 0.3:
            at = rng.choice((0, len(words), len(words)))
            chosen = rng.sample(rng.choice(OPPOSITES), 2)
            return [" ".join([*words[:at], word, *words[at:], form]) for word in chosen] + [name] * (rng.random() < 0.3)
        if luck < 0.36:
            style = rng.choice(("{} ({}) {}", "{} {} {}", "{0} {2}, {1}", "{} of {} {}"))
            return [style.format(core, town, form) for town in rng.sample(self.data.towns, 2)]
        if luck < 0.6 and len(words[0]) > 3 and words[0].lower() not in self.generic:
            return [name, " ".join([self.data.look_alikes.of(words[0], rng), *words[1:], form])]
        if luck < 0.7 and (number := re.search(r"\b\d{1,6}\b", name)):
            return [name, name[: number.start()] + near_number(number[0], rng) + name[number.end() :]]
        if len(words) < 2:
            return [name]
        at = rng.choice((0, rng.randrange(len(words))))
        other = without_form(rng.choice(self.names))[0].split()
        if words[at].lower() in _SMALL_WORDS:
            return [name]
        return [name, " ".join([*words[:at], other[min(at, len(other) - 1)], *words[at + 1 :], form])]

    def _respell_word(self, word: str, shortening: float) -> str:
        rng, lower = self.rng, word.lower()
        if lower in ("&", "and") and rng.random() < 0.5:
            return rng.choice(("&", "and", "&", "and", "+", ""))
        value = _NUMERAL_VALUES.get(lower) or (int(word) if word.isdecimal() else 0)
        if 0 < value < 20 and rng.random() < 0.35:
            return rng.choice((str(value), str(value), NUMERALS[value], NUMERALS[value], CARDINALS[value]))
        if lower in SHORT_FORMS and rng.random() < 0.15 + shortening:
            return rng.choice(SHORT_FORMS[lower])
        if len(word) > 5 and word.isalpha() and rng.random() < shortening * (0.6 if lower in self.generic else 0.15):
            return contract(word, rng)
        if lower in _SMALL_WORDS and rng.random() < 0.15:
            return ""
        if 1 < len(word) < 4 and word.isalpha() and not set(lower) & set("aeiou") and rng.random() < 0.3:
            return rng.choice((" ", ".")).join(word)
        return (word[:-1] if lower.endswith("s") else word + "s") if len(word) > 4 and rng.random() < 0.015 else word

    def _respell(self, name: str, town: str) -> str:
        rng = self.rng
        core, form = without_form(name)
        words = core.split()
        if len(acronym := initials(words)) > 2 and rng.random() < 0.04:
            return rng.choice((acronym, acronym, f"{acronym} {form}", f"{core} ({acronym})", f"{acronym} - {core}"))
        if len(words) > 2 and words[-1].lower() in self.generic and len(words[-1]) > 4 and rng.random() < 0.1:
            words, form = words[:-1], rng.choice(("", "", form))
        shortening = rng.choice((0, 0, 0.2, 0.7))
        words = [self._respell_word(word, shortening) for word in words]
        if len(words) > 1 and rng.random() < 0.03:
            cut = rng.randrange(1, len(words))
            words = [*words[cut:-1], words[-1] + ",", *words[:cut]]
        luck = rng.random()
        if luck < 0.3:
            form = ""
        elif luck < 0.36:
            form = rng.choice(rng.choice(LEGAL_FORMS[:6]))
        elif luck < 0.75 and form:
            form = rng.choice(_FORM_OF[form])
        text = " ".join(["The"] * (rng.random() < 0.03) + words) + rng.choice((" ", " ", ", ")) + form
        text = " ".join(text.split()).rstrip(",")
        if rng.random() < 0.06:
            extra = rng.choice(
                (town, town, rng.choice(_DESKS), f"{town} Branch", f"{town} {rng.choice(self.data.states)[1]}")
            )
            text += rng.choice((", {}", " - {}", " ({})", " {}")).format(extra)
        if rng.random() < 0.06:
            text = respace(text, rng)
        if rng.random() < 0.1:
            text = text[: rng.randint(20, 40)]
        return repunctuate(mistype(text, rng, 0.25), rng)


def brand_names(names: list[str], rng: Random) -> list[str]:
    """Names cut down to a word or two. No two share their first word, so that they stay different firms."""
    by_brand = {}
    for core, form in map(without_form, names):
        if len(words := core.split()) > 1 and words[0].isalpha() and len(words[0]) > 3:
            by_brand[words[0].lower()] = " ".join(
                [*words[: rng.choice((1, 1, 2))], form * (rng.random() < 0.5)]
            ).strip()
    return list(by_brand.values())


class Affiliations(Organisations):
    """Institutions amid departments, towns and streets, any of which either side may leave out."""

    def __init__(self, data: Data, names: list[str], rng: Random) -> None:
        super().__init__(data, names, rng)
        self.fields = _FIELDS.replace("\n", "").split("|")
        self.streets = data["address_world_senzing"]["street"].drop_nulls().to_list()
        self.town_names = set(data.towns)
        self.place = data.towns[0], None, COUNTRIES[0]

    def _siblings(self, name: str) -> list[str]:
        """Other institutions of one town, which differ only in common words."""
        town = self.rng.choice(self.data.towns)
        self.town_names.add(town)
        return [name, *(form.format(town) for form in self.rng.sample(_INSTITUTIONS, self.rng.randint(1, 3)))]

    def spellings(self, name: str) -> list[str]:
        rng = self.rng
        named_after = [
            word for word in re.findall(r"\w{4,}", name) if word in self.town_names and word.lower() not in self.generic
        ]
        if self.place[0] not in name and (named_after or rng.random() < 0.7):  # Or it shares the last one's town.
            town = named_after[-1] if named_after and rng.random() < 0.8 else rng.choice(self.data.towns)
            state = rng.choice(self.data.states) if rng.random() < 0.4 else None
            self.place = town, state, "USA" if state else rng.choice(COUNTRIES)
        town, state, country = self.place
        postcode = str(rng.randint(1000, 99999))
        street = f"{rng.randint(1, 900)} {rng.choice(self.streets)}"

        def line(plain: bool) -> str:
            parts = [name if plain or rng.random() < 0.6 else self._respell(name, town)]
            if len(acronym := initials(name.split())) > 2 and rng.random() < 0.06:
                parts = [
                    rng.choice(
                        (acronym, acronym, f"{name} ({acronym})", f"{initials(name.split()[:-1])} {name.split()[-1]}")
                    )
                ]
            while rng.random() < (0.15 if plain else 0.38):
                field = " and ".join(rng.sample(self.fields, rng.choice((1, 1, 2))))
                field = rng.choice(self.data.organisation_words) + " " + field if rng.random() < 0.25 else field
                parts.insert(rng.choice((0, 0, 0, len(parts))), rng.choice(_UNITS).format(field))
            if rng.random() < 0.7:
                place = [
                    (street, 0.1),
                    (town, 0.85),
                    (state and rng.choice(state), 0.8),
                    (postcode, 0.15),
                    (country, 0.55),
                ]
                parts += [part for part, chance in place if part and rng.random() < chance]
            if not plain and rng.random() < 0.06:
                email = f"{rng.choice(self.data.surnames)}@{acronym}.{rng.choice(('edu', 'com', 'org'))}"
                parts.append(rng.choice(("", "e-mail: ")) + email)
            return repunctuate(", ".join(parts), rng)

        return [line(plain=index == 0) for index in range(4)]
