import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import firms, name_like

from samewise.model.column import WordCounts, list_traits
from samewise.model.encoder import DIMENSIONS, UNIT, WINDOW, symbols_of
from samewise.model.lexicon import PROFILE
from samewise.model.pooling import convolve_and_pool, in_plain_torch
from samewise.text.splitting import split
from samewise.text.words import MAX_WORDS


def plain_word(encoder, symbols, digest):
    windows = [symbols[at : at + WINDOW] for at in range(len(symbols) - WINDOW + 1)]
    sums = [encoder.filters[range(WINDOW), window].sum(axis=0, dtype=float) for window in windows]
    values = np.maximum(np.max(sums, axis=0), 0) @ encoder.projection * encoder.projection_scales + encoder.bias
    for row in np.flatnonzero(encoder.frequent == digest):
        values += encoder.corrections[row] * encoder.correction_scales[row]
    return values[:DIMENSIONS] / np.linalg.norm(values[:DIMENSIONS]), np.log1p(np.exp(values[DIMENSIONS]))


@given(st.one_of(name_like, st.text(max_size=90)))
def test_encoder_agrees_with_plain_numpy(model, text):
    words = split([text])
    symbols, offsets = symbols_of(words.vocabulary)
    expected = [
        plain_word(model.encoder, symbols[start:end], digest)
        for start, end, digest in zip(offsets, offsets[1:], words.vocabulary.hashes, strict=False)
    ]
    for vector, gate, (unit, weight) in zip(*model.encoder.encode(words.vocabulary), expected, strict=True):
        assert np.abs(vector - np.clip(unit * UNIT, -127, 127)).max() < 0.51
        assert np.isclose(gate, weight, rtol=1e-3)
    total = sum((expected[word][0] * expected[word][1] for word in words.ids[:MAX_WORDS]), np.zeros(DIMENSIONS))
    assert np.allclose(model.encode([text])[0], total / max(np.linalg.norm(total), 1e-9), atol=0.03)


def test_a_vector_does_not_depend_on_its_company(model):
    texts = firms(1500)
    assert np.array_equal(model.encode(texts)[700:703], np.vstack([model.encode([text]) for text in texts[700:703]]))


def test_the_traits_of_a_list_tell_its_kind(model):
    people = [f"{first} {last}" for first in ("Mary", "John", "Linda", "James") for last in ("Smith", "Jones", "Davis")]
    streets = [f"{number} Maple Avenue" for number in range(36)]
    of_people, of_streets, of_few = (
        list_traits(WordCounts.of(split(texts)), model.lexicon) for texts in (people * 3, streets, streets[:5])
    )
    assert of_people[1:3].sum() > 1.8 and PROFILE[of_streets[1:-1].argmax()] == "address"
    assert np.allclose(np.exp([of_people[-1], of_streets[-1]]), [2, 3]) and not of_few.any()


def test_compiled_pooling_has_the_values_and_gradients_of_plain_torch():
    torch.manual_seed(0)
    symbols, offsets = symbols_of(split(firms(50)).vocabulary)
    tables = torch.randn(WINDOW, int(symbols.max()) + 1, 24, requires_grad=True)
    results = []
    for pool in (convolve_and_pool, in_plain_torch):
        pooled = pool(tables, symbols, offsets)
        results.append((pooled, *torch.autograd.grad(pooled.square().sum(), tables)))
    torch.testing.assert_close(results[0], results[1], atol=1e-3, rtol=1e-4)
