"""The learned scorer: aligned words in, evidence out.

Evidence is a log likelihood ratio: how much likelier the query is if it names this row than if it names no row of the
reference. Each link goes through the same small network; the sum over links goes through another. That gives two
numbers for a pair: how well the row explains the query as its match, and how well as a mere relative, such as another
fund of the family. A row that would make a good relative lowers the evidence for all of the query's candidates.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from samewise.model.alignment import LINK_FIELDS, Alignments, Pair, scratch_pair
from samewise.model.column import Column
from samewise.model.features import PAIR_FEATURES, Features, Setting, describe_some
from samewise.runtime.ahead import Ahead
from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel, step
from samewise.runtime.sparse_products import Rows, multiply_sparse
from samewise.text.words import MAX_WORDS

# Weights are float32[inputs + 1, outputs]. The last row is the bias.
Layers = tuple[Array, ...]

_PAIRS_AT_ONCE = 48  # so that their features stay in the processor's cache
RELU, LINEAR = np.float32(0), np.float32(-1e30)  # as floors


@dataclass(frozen=True)
class Scorer:
    roles: Array  # float32[roles, rank]: the part that a very common word plays, such as "flat", "junior" or "of"
    role_maps: Array  # float32[2, rank, width]: from a role on either side into the first layer
    link_layers: Layers
    pair_layers: Layers

    @cached_property
    def _network(self) -> "_Network":
        tables = self.roles @ self.role_maps
        tables[0] += self.link_layers[0][-1]
        layers = tuple(matrices_of((*self.link_layers, *self.pair_layers)))
        return _Network(tables, layers, self.link_layers[1].shape[1])

    def fits(self, left: Column, left_rows: Array, right: Column, right_rows: Array, setting: Setting) -> Array:
        """float32[pairs, 2]: as a match, and as a relative."""
        return self.aligned_fits(left, left_rows, right, right_rows, setting)[0]

    def aligned_fits(
        self, left: Column, left_rows: Array, right: Column, right_rows: Array, setting: Setting
    ) -> tuple[Array, Alignments]:
        network, at_once = self._network, min(_PAIRS_AT_ONCE, len(left_rows))
        links, width = 2 * MAX_WORDS * at_once, max(layer.bias.shape[1] for layer in network.layers[:2])
        widest = max(network.pooled + PAIR_FEATURES, *(layer.bias.shape[1] for layer in network.layers[2:]))
        scratch = np.empty((2, links, width), np.float32), np.empty((2, at_once, widest), np.float32)
        fits = np.empty((len(left_rows), 2), np.float32)
        ours, theirs = (np.ascontiguousarray(rows, np.int64) for rows in (left_rows, right_rows))
        ends = np.zeros(len(fits) + 1, np.int64)  # Pages of `links` that are never written cost nothing.
        aligned = Alignments(ends[:-1], ends[1:], np.empty((2 * MAX_WORDS * len(fits), LINK_FIELDS), np.int8))
        features = Features.empty(at_once, links)
        _ahead.wait()
        _fit(left, right, ours, theirs, setting, scratch_pair(), features, network, *scratch, fits, aligned)
        return fits, aligned


def evidence_of(fits: Array, queries: Array | None) -> Array:
    """For pairs of the numbered `queries`; with None, each pair stands alone."""
    relatives = np.exp(np.minimum(fits[:, 1], 60))
    if queries is not None:
        relatives = np.bincount(queries, relatives)[queries]
    return (fits[:, 0] - np.log1p(relatives)).astype(np.float32)


def run_layers(layers: Layers, values: Array) -> Array:
    """A perceptron with ReLUs between its layers, and one output. In float64, a row's batch does not show in it."""
    values = values.astype(float)
    for layer in layers[:-1]:
        values = np.maximum(values @ layer[:-1] + layer[-1], 0)
    return (values @ layers[-1][:-1, 0] + layers[-1][-1, 0]).astype(np.float32)


def matrices_of(layers: Layers) -> list[Rows]:
    return [Rows.of(layer[:-1], layer[-1]) for layer in layers]


def run_matrices(matrices: list[Rows], values: Array, more: Array | None = None) -> Array:
    """The same for many float32 rows, whose inputs may go on in `more`. The result may have spare columns."""
    for matrix in matrices:
        out, floor = np.empty((len(values), matrix.bias.size), np.float32), LINEAR if matrix is matrices[-1] else RELU
        if more is None:
            multiply_sparse(values, matrix.weights, matrix.bias, floor, out)
        else:
            multiply_sparse(values, matrix.weights[: values.shape[1]], matrix.bias, LINEAR, out)
            multiply_sparse(more, matrix.weights[values.shape[1] :], out, floor, out)
        values, more = out, None
    return values


class _Network(NamedTuple):
    role_tables: Array  # [side, role, width], with the first layer's bias
    layers: tuple[Rows, ...]  # two for a link, and the rest for a pair
    pooled: int  # how many outputs a link has


@kernel
def _fit(
    left: Column,
    right: Column,
    left_rows: Array,
    right_rows: Array,
    setting: Setting,
    pair: Pair,
    features: Features,
    network: _Network,
    of_links: Array,
    of_pairs: Array,
    fits: Array,
    aligned: Alignments,
) -> None:
    first, second = network.layers[0], network.layers[1]
    for start in range(0, len(fits), _PAIRS_AT_ONCE):
        pairs = min(_PAIRS_AT_ONCE, len(fits) - start)
        describe_some(left, right, left_rows[start:], right_rows[start:], pairs, setting, pair, features)
        links = features.offsets[pairs]
        _add_roles(features.roles[:links], network.role_tables, of_links[0])
        multiply_sparse(features.of_links[:links], first.weights, of_links[0], RELU, of_links[0])
        multiply_sparse(of_links[0][:links], second.weights, second.bias, RELU, of_links[1])
        _sum_links(of_links[1], features, network.pooled, of_pairs[0][:pairs])
        for at in range(2, len(network.layers)):
            layer, floor = network.layers[at], RELU if at + 1 < len(network.layers) else LINEAR
            multiply_sparse(of_pairs[at % 2][:pairs], layer.weights, layer.bias, floor, of_pairs[1 - at % 2])
        kept = aligned.links[aligned.starts[start] :]
        for link in range(links):
            for field in range(LINK_FIELDS):
                kept[link, field] = features.links[link, field]
        for at in range(pairs):
            aligned.ends[start + at] = aligned.starts[start] + features.offsets[at + 1]
            for output in range(2):
                fits[start + at, output] = of_pairs[len(network.layers) % 2, at, output]


_ahead = Ahead(_fit, "samewise.model.first_run")


@step
def _add_roles(roles: Array, tables: Array, hidden: Array) -> None:
    for link in range(len(roles)):
        row, left, right = hidden[link], tables[0, roles[link, 0]], tables[1, roles[link, 1]]
        for at in range(len(left)):
            row[at] = left[at] + right[at]


@step
def _sum_links(hidden: Array, features: Features, pooled: int, out: Array) -> None:
    """Each row of `out` becomes the sum of a pair's links, and then the pair's own features."""
    for pair in range(len(out)):
        total, own = out[pair][:pooled], out[pair][pooled:]
        total[:] = 0
        for link in range(features.offsets[pair], features.offsets[pair + 1]):
            row = hidden[link]
            for at in range(pooled):
                total[at] += row[at]
        for at in range(PAIR_FEATURES):
            own[at] = features.of_pairs[pair, at]
