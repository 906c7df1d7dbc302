"""From queries to their matches: blocking and scoring, then aliases, the prior and labels, then the decision."""

import numpy as np
import polars as pl

from samewise.blocking.candidates import CERTAIN, LABEL, NO_KEYS, Candidates
from samewise.blocking.shortlist import PLACES
from samewise.decision.labels import covered, labelled_pairs, set_apart, signatures
from samewise.decision.matches import accept, probabilities, rounded, settle, with_rows
from samewise.decision.options import Options
from samewise.decision.prior import apply_prior
from samewise.files.formulas import guarded
from samewise.files.frames import Frame
from samewise.pipeline.alias_index import RELATIONS
from samewise.pipeline.fitted import Fitted
from samewise.pipeline.index import WIDER, Index
from samewise.reference.queries import Queries
from samewise.reference.texts import SAMPLE_SIZE, Texts
from samewise.runtime.arrays import NO_ROW, Array, are_first, pair_keys, unpaired

# Behind a lone candidate of this match weight, no further one is expected to reach this probability.
_SURE, _BEHIND_A_SURE_ONE = 4, 0.01


def rank(fitted: Fitted, texts: Texts, options: Options, refused: Array = NO_KEYS) -> Candidates:
    """The candidates that compete, before any match rate. No query's first one depends on `k`."""
    index, aliases = fitted.index, fitted.alias_values
    if options.screen:
        found = index.screen(texts, refused)
    else:
        most = options.candidates if aliases is None and fitted.sizes is None else None
        found = index.rank(texts, most, refused, fitted.entities_of_values)
    if aliases is not None:
        found = aliases.widen(found, texts, refused, screen=options.screen, first_only=options.candidates == 1)
    if fitted.sizes is not None and not options.screen:
        found = apply_prior(found, fitted.sizes[fitted.values.first_rows(found.value)])
    return found


def obey_labels(
    fitted: Fitted, queries: Queries, found: Candidates, options: Options, table: Frame | None, first_row: int = 0
) -> tuple[Queries, Candidates]:
    """The rows of `table` that a label covers become queries of their own, so that no other row's answer changes."""
    if fitted.labels is None:
        return queries, found
    left, count = covered(fitted.labels, "left", table, queries.texts[queries.of_rows], first_row), len(queries.texts)
    marks = signatures(left, len(queries.of_rows))
    of_rows, examples = set_apart(queries.of_rows, count, marks)
    pairs = labelled_pairs(fitted.labels, left.with_columns(row=of_rows[left["row"]]), fitted.labelled_rows)
    refused_rows, refused_values = _refusals(fitted, pairs.filter(~pl.col("match")))
    texts = queries.texts[queries.of_rows[examples]]
    again = rank(fitted, texts, options, refused_values - (count << 32))
    found = Candidates.concat([found, again._replace(query=again.query + count)])

    query, row = (column.to_numpy() for column in pairs.filter("match").select("query", "row"))
    confirmed = Candidates(query, fitted.value_of_rows[row]).scored(np.full(len(row), CERTAIN), 1, True, LABEL)
    confirmed = confirmed._replace(row=row).sorted(-row if fitted.sizes is None else fitted.sizes[row])
    others = found._replace(row=np.full(found.size, NO_ROW)).take(options.screen | ~np.isin(found.query, query))
    found = Candidates.concat([confirmed, others])
    keys = np.append(queries.keys, queries.keys[queries.of_rows[examples]] + marks[examples])
    queries = Queries(queries.texts + texts, keys, of_rows, refused_rows, refused_values)
    return queries, found.take(np.argsort(found.query, kind="stable"))


def _refusals(fitted: Fitted, pairs: pl.DataFrame) -> tuple[Array, Array]:
    """The keys of the refused pairs of a query and a row, and of a query and a value that has no other row left.

    A refused text stands for its whole value, and a refused row for its entity.
    """
    query, row, by_text = (column.to_numpy() for column in pairs.select("query", "row", "by_text"))

    def values_of(query: Array, row: Array) -> tuple[Array, Array]:
        values = fitted.value_of_rows[row]
        return unpaired(np.unique(pair_keys(query, values)[values >= 0]))

    asked, values = values_of(query[by_text], row[by_text])
    at, rows = fitted.index.values.members(values)
    query, row = np.append(query, asked[at]), np.append(row, rows)
    if fitted.entities is not None:
        refused = pl.DataFrame({"query": query, "entity": fitted.entities[row]}).unique()
        rows = np.flatnonzero(np.isin(fitted.entities, refused["entity"]))
        refused = refused.join(pl.DataFrame({"row": rows, "entity": fitted.entities[rows]}), "entity")
        query, row = refused["query"].to_numpy(), refused["row"].to_numpy()
    keys, (asked, values) = np.unique(pair_keys(query, row)), values_of(query, row)
    at, rows = fitted.values.members(values)
    rows_left = np.bincount(at, ~np.isin(pair_keys(asked[at], rows), keys), len(values))
    return keys, pair_keys(asked, values)[rows_left == 0]


def settled(fitted: Fitted, texts: Texts, found: Candidates, options: Options) -> tuple[Options, list[str]]:
    """With the match rate and the threshold that these distinct texts call for. Only with `learn` do labels count."""
    if fitted.learn:
        sample = Queries.each(texts[:SAMPLE_SIZE])
        queries, found = obey_labels(fitted, sample, found.take(found.query < SAMPLE_SIZE), options, None)
        found = found.of_queries(queries.of_rows)[0]
    return settle(options, found, fitted.index.tuning)


def with_probabilities(
    fitted: Fitted, queries: Queries, found: Candidates, options: Options, floor: float
) -> Candidates:
    """A query that has too few candidates gets further ones, unless those are unlikely to reach `floor`."""
    index, k = fitted.index, options.candidates
    if k > 1 and not options.screen:
        sizes = np.bincount(found.query)
        reaching = np.bincount(found.query, rounded(probabilities(found, options.match_rate, index.tuning)) >= floor)
        alone = (sizes == 1) & (np.bincount(found.query, found.log_odds) > _SURE) & (floor > _BEHIND_A_SURE_ONE)
        wanting = (sizes < k) & (reaching > 0) & ~alone
        wanting[found.query[found.route == LABEL]] = False
        if (asking := wanting[found.query]).any():
            found = found.including(_further(index, queries, found.take(asking), options, floor))
    return found._replace(probability=probabilities(found, options.match_rate, index.tuning))


def _further(index: Index, queries: Queries, found: Candidates, options: Options, floor: float) -> Candidates:
    """The search widens only for as long as many of its finds reach `floor`, so that its cost follows the result."""
    k, parts = options.candidates, []
    asked = min(k, PLACES) if floor else k
    while found.size:
        more = index.further(queries.texts, found, asked, queries.refused_values)
        both = Candidates.concat([found, more])
        reaching = np.bincount(both.query, probabilities(both, options.match_rate, index.tuning) >= floor)
        crowded = (reaching >= asked / 2) & (asked < k)
        parts.append(more.take(~crowded[more.query]))
        found, asked = found.take(crowded[found.query]), min(asked * WIDER, k)
    return Candidates.concat(parts)


def decide(fitted: Fitted, queries: Queries, found: Candidates, options: Options) -> Candidates:
    """At least one row for each query, and its matches best first."""
    found = with_probabilities(fitted, queries, found, options, options.accepted_from)
    found = with_rows(found, fitted.values, queries.refused_rows, every=options.screen)
    if fitted.entities is not None or fitted.labels is not None:
        found = found.take(
            are_first(pair_keys(found.query, found.row if fitted.entities is None else fitted.entities[found.row]))
        )
    found = found if options.screen else found.first(options.k)
    return accept(found._replace(probability=rounded(found.probability)), options.accepted_from, len(queries.texts))


def details(fitted: Fitted, texts: Texts, matches: Candidates, options: Options) -> list[pl.Series]:
    """The columns that only some options add, for the accepted among `matches`."""
    if fitted.aliases is None and not options.explain:
        return []
    matches, aliases, columns = matches.take(matches.row != NO_ROW), fitted.alias_values, []
    scored = np.flatnonzero(matches.route != LABEL)
    its, routes = matches.take(scored), matches.route.copy()
    left, right = texts[its.query], fitted.index.texts[its.row]
    if fitted.aliases is not None:
        routes[scored] = its.route if aliases is None else aliases.routes(left, its)
        columns.append(pl.Series("match_relation", RELATIONS).gather(routes))
    if options.explain:
        reasons = fitted.index.explain(left, right) if aliases is None else aliases.explain(left, right, its)
        if len(scored) < matches.size:
            reasons = pl.repeat("confirmed by a label", matches.size, eager=True).scatter(scored, reasons)
        columns.append(guarded(reasons).alias("match_reason"))
    return columns
