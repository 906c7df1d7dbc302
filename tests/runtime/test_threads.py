import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from samewise.runtime.threads import map_chunks


@given(st.lists(st.sampled_from([0, 30, 5000, 2**20]), max_size=60), st.integers(1, 20))
def test_chunks_cover_every_row_once_and_hold_little_text(lengths, size):
    lengths = np.array(lengths, int)
    chunks = map_chunks(lambda some: some, len(lengths), size=size, threads=2, lengths=lengths)
    assert [row for some in chunks for row in range(some.start, some.stop)] == list(range(len(lengths)))
    assert chunks and all(len(lengths[some]) <= size and lengths[some].sum() < 1.6 * 2**20 for some in chunks)
