import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samewise
from samewise.blocking.candidates import Candidates
from samewise.reference.cells import Cells
from samewise.reference.kinds import Kind
from samewise.reference.texts import Texts
from samewise.scoring.records.comparisons import compare_records
from samewise.scoring.records.levels import SAME
from samewise.scoring.records.scorer import read_reference


def compared(kinds, *rows):
    """The first row with each of the others."""
    texts, others = (
        Texts([Texts.of(list(cells)).columns[0] for cells in zip(*rows, strict=True)]),
        np.arange(1, len(rows)),
    )
    model = samewise.load_model()
    records, frequencies = read_reference(model, Cells.of(texts, kinds), kinds, None, 1)
    return compare_records(model, np.array(kinds), frequencies, records, records, Candidates(others * 0, others))


def levels(kind, *cells):
    return compared([kind], *([cell] for cell in cells)).levels[:, 0].tolist()


def test_points_go_by_distance_on_the_globe():
    # A thousandth of a degree is 111 m northwards, and eastwards half of that at 60 degrees north.
    north, east, far = levels(Kind.POINT, "60.000, 10.000", "60.001, 10.000", "60.000, 10.002", "10.000, 60.000")
    assert 4 < north == pytest.approx(east, abs=0.01)
    assert north < 5 and far == 0
    assert levels(Kind.POINT, "0.5, 179.99995", "0.5, -179.99995") == [SAME - 1]


@given(st.dates(datetime.date(1936, 1, 1), datetime.date(2035, 1, 1)), st.integers(1, 3))
def test_a_few_days_are_close_across_months_and_years(day, days):
    assert levels(Kind.DATE, str(day), str(day + datetime.timedelta(days)))[0] >= SAME - 1


def test_a_vague_date_is_the_same_as_any_day_of_it():
    assert levels(Kind.DATE, "28/04/1937", "1937-04-28", "1937", "Apr 1937", "1935 to 1938") == [SAME] * 4
    typo, month, other = levels(Kind.DATE, "28/04/1937", "1957-04-28", "May 1937", "1981")
    assert typo > month > other == 0


def test_a_year_alone_is_as_common_as_its_days_together():
    others = [[f"{1900 + at % 90}-03-{at // 90 + 13}"] for at in range(500)]
    day, year = compared([Kind.DATE], ["1937-04-28"], ["28.4.1937"], ["1937"], *others).copies[:2, 0]
    assert year > 4 * day


def test_the_best_of_several_values_counts():
    assert levels(Kind.PHONE, "312-555-0101; 212-555-0188", "+1 212 555 0188", "646-709-3372") == [SAME, 0]
    assert levels(Kind.EMAIL, "ann@example.org, lee@example.com", "LEE@example.com") == [SAME]


def test_a_model_number_is_found_inside_a_title():
    others = [[f"Kettle {at}", f"K{at}"] for at in range(40)]
    rows = ["Cordless drill", "DCD-7710B"], ["Cordless drill DCD7710B, yellow", ""], ["Cordless drill XPH1250", ""]
    assert compared([Kind.TEXT, Kind.CODE], *rows, *others).levels[:2, 1].tolist() == [SAME - 1, -1]
