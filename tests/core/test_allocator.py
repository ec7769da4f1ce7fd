from hypothesis import given
from hypothesis import strategies as st

from ecsgl.core.memory.allocator import Allocator


@given(st.lists(st.integers(-4, 4), max_size=40))
def test_runs_never_overlap_and_the_end_follows_the_last(moves):
    allocator, held = Allocator(first=1), []
    for move in moves:
        if move >= 0:
            held.append((allocator.take(move), move))
        elif held:
            allocator.free(*held.pop(move % len(held)))
        rows = [row for start, count in held for row in range(start, start + count)]
        assert len(rows) == len(set(rows) - {0})
        assert allocator.end == max(rows, default=0) + 1


def test_a_freed_run_serves_the_next_of_its_length():
    allocator = Allocator()
    assert [allocator.take(count) for count in (2, 3, 1)] == [0, 2, 5]
    allocator.free(2, 3)
    assert [allocator.take(count) for count in (2, 3, 3)] == [6, 2, 8]
