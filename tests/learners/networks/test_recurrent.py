"""The recurrent kernels against PyTorch's own layers, run on one clip at a time."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from paravox.features.batch import FeatureBatch
from paravox.learners.networks.batches import Clips, pieces
from paravox.learners.networks.recurrent import Recurrent
from paravox.simd import LANES, kernel, lanes, tanh

lengths = st.lists(st.integers(1, 12), min_size=1, max_size=6)


@pytest.mark.parametrize("path", ["by_kernels", "by_torch"])  # The second is what a GPU runs.
@pytest.mark.parametrize("cell", ["lstm", "gru"])
@given(lengths=lengths, size=st.sampled_from([1, 5, 32, 43]), both=st.booleans())
def test_values_and_gradients_are_those_of_pytorch(path, cell, lengths, size, both):
    torch.manual_seed(0)
    recurrent = Recurrent(cell, 3, size, bidirectional=both)
    frames = (3 * torch.randn(sum(lengths), 3)).requires_grad_()
    start = torch.randn(len(lengths), size, requires_grad=True)
    direction = torch.randn(sum(lengths), size * (1 + both))
    leaves = [frames, start, *recurrent.parameters()]

    alone = []
    for clip, first in zip(frames.split(lengths), start, strict=True):
        state = first.expand(1 + both, -1).contiguous()
        alone.append(recurrent.layer(clip, (state, 0 * state) if cell == "lstm" else state)[0])
    expected = torch.cat(alone)

    packing, _ = Clips.on("cpu", FeatureBatch.of(frames.detach().split(lengths))).packed()
    run = getattr(recurrent, path)
    found = run(frames[packing.source], packing, start[packing.longest_first])

    torch.testing.assert_close(found, expected[packing.source], atol=1e-5, rtol=0)
    torch.testing.assert_close(
        torch.autograd.grad(found, leaves, direction[packing.source]),
        torch.autograd.grad(expected, leaves, direction),
        atol=1e-4,
        rtol=1e-4,
    )


@kernel
def apply_tanh(values):
    for i in range(0, len(values), LANES):
        lanes(values)[i] = tanh(lanes(values)[i])


def test_tanh_is_accurate_over_its_whole_range_and_keeps_nan():
    values = np.r_[np.linspace(-12, 12, 99_996), -1e30, 1e-20, np.inf, np.nan].astype(np.float32)
    expected = np.tanh(values.astype(float))

    apply_tanh(values)

    np.testing.assert_allclose(values, expected, atol=4e-7)


@given(lengths=lengths)
def test_packing_holds_every_frame_once_and_knows_the_last(lengths):
    x = FeatureBatch.of(np.split(np.arange(sum(lengths))[:, None], np.cumsum(lengths)[:-1]))

    packing, rows = Clips.on("cpu", x).packed()

    assert rows[:, 0].tolist() == packing.source.tolist()
    assert sorted(packing.source) == list(range(sum(lengths)))
    assert rows[packing.last, 0].tolist() == [clip[-1, 0] for clip in x]


@given(lengths=lengths, most=st.integers(1, 30))
def test_pieces_hold_every_clip_once_and_pass_their_size_by_less_than_a_clip(lengths, most):
    lengths = np.array(lengths)

    groups = pieces(lengths, most)

    assert sorted(np.concatenate(groups)) == list(range(len(lengths)))
    assert all(lengths[group[:-1]].sum() < most for group in groups)
