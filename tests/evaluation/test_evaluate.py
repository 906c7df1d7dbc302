import numpy as np
import polars as pl
import pytest
from support import EXAMPLES, firms, names, respelled, samewise_command

import samewise
from samewise.evaluation.metrics import Curve, rank_scores


def test_rank_scores_of_known_ranks():
    assert list(rank_scores(np.array([1, 1, 2, 20.0])).values()) == pytest.approx([0.5, 0.75, 0.75, 1.5, 6, 4 / 2.55])


def test_the_recommended_threshold_serves_its_aim():
    curve = Curve.of(np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.1]), np.array([1, 1, 0, 1, 1, 0], bool), 4)
    assert 0.1 < curve.recommended(None) <= 0.5
    assert 0.7 < curve.recommended(0.99) <= 0.8


def test_scores_agree_with_a_join_and_the_report_keeps_names_as_text(tmp_path):
    clean = firms(200)
    left, right = names(*respelled(clean[:150]), "<script>alert(1)</script>"), names(*clean[50:])
    matches = [(at, at - 50) for at in range(50, 150)] + [(150, 149)]
    result = samewise.evaluate(left, right, matches, on="name", report=tmp_path / "r.html")
    found = samewise.join(left.with_row_index("l"), right.with_row_index("r"), on="name", how="inner")
    hits = len(set(found.select("l", "r").rows()) & set(matches))
    assert result.scores["f1"][0] == pytest.approx(2 * hits / (len(found) + len(matches)))
    assert len(result.scores) == 5
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "<script" not in page and page.count("<svg") == 2


def test_the_command_finds_the_id_columns():
    done = samewise_command("evaluate", "invoices.csv", "vendors.csv", "matches.csv", "--on", "name", cwd=EXAMPLES)
    assert "column 'invoice'" in done.stdout and "Levenshtein" in done.stdout


def test_matches_that_name_no_row_are_refused():
    with pytest.raises(samewise.InputError, match="left_id"):
        samewise.evaluate(names("Acme"), names("Acme"), pl.DataFrame({"a": ["x"], "b": ["Acme"]}), on="name")
