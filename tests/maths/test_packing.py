import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ecsgl.maths.packing import pack
from tests.support import EFFORT

SIZES = st.lists(st.tuples(st.integers(1, 64), st.integers(1, 64)), min_size=1, max_size=40)


@settings(max_examples=40 * EFFORT)
@given(SIZES, SIZES)
def test_rectangles_lie_on_the_pages_and_never_overlap(first, later):
    packer, places = pack(first, 16, 128)
    assert len(places) == len(first)
    assert packer.side <= 128
    places += [packer.place(*size) for size in later]
    taken = np.zeros((packer.pages, packer.side, packer.side), bool)
    for (width, height), place in zip(first + later, places, strict=True):
        if place is not None:
            room = taken[place.page, place.y : place.y + height, place.x : place.x + width]
            assert min(place) >= 0
            assert room.shape == (height, width)
            assert not room.any()
            room[...] = True


def test_mixed_sizes_fill_a_good_part_of_their_pages():
    sizes = np.random.default_rng(0).integers(4, 64, (3000, 2))
    packer, _ = pack(sizes.tolist(), 16, 512)
    assert sizes.prod(axis=1).sum() > 0.6 * packer.pages * packer.side**2
