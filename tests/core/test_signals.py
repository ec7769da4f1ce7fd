"""Signals: a derived value always equals its plain recomputation, and is computed no more often."""

import gc
import weakref
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecsgl.core.signals import Derived, RowSignal, Value, never, on_release, same, untracked
from tests.support import EFFORT

CELLS = 6  # Half are values, and half are the rows of an array.
small = st.integers(0, 30)


@settings(max_examples=150 * EFFORT)
@given(
    st.lists(st.tuples(small, small, small), min_size=1, max_size=8),
    st.lists(st.tuples(st.sampled_from(["set", "set", "get", "get", "release"]), small, small)),
)
def test_any_graph_agrees_with_plain_recomputation(formulas, actions):
    """Each node reads one earlier node, and by that chooses another. Some results are errors."""
    cells, values, rows = [0] * CELLS, [Value(0) for _ in range(3)], RowSignal()
    runs, owned = Counter(), Counter()

    def formula(node, read):
        test, *branches = (one % node for one in formulas[node - CELLS])
        first = read(test)
        second = read(branches[first % 2])
        if (first, second) == (2, 1):
            raise ArithmeticError
        return (first + second + node) % 3

    def plain(node):
        return cells[node] if node < CELLS else formula(node, plain)

    def tracked(node):
        if node >= CELLS:
            return nodes[node].get()
        if node < 3:
            return values[node].get()
        rows.track_row(node) if node == 3 else rows.track_rows(np.array([node]))
        return cells[node]

    def compute(node):
        runs[node] += 1
        owned[node] += 1
        on_release(lambda: owned.subtract([node]))
        return formula(node, tracked)

    def outcome(read, node):
        try:
            return read(node)
        except ArithmeticError:
            return None

    nodes = {CELLS + i: Derived(lambda i=i: compute(CELLS + i)) for i in range(len(formulas))}
    for action, which, value in actions:
        runs.clear()
        cell, node = which % CELLS, CELLS + which % len(nodes)
        if action == "set":
            cells[cell] = value % 3
            values[cell].set(value % 3) if cell < 3 else rows.notify_row(cell)
            assert not runs
        elif action == "release":
            nodes[node].release()
        else:
            assert (found := outcome(tracked, node)) == outcome(plain, node)
            assert found is None or (max(runs.values(), default=0) <= 1 and not nodes[node].stale)
        assert set(owned.values()) <= {0, 1}
    for node in nodes.values():
        node.release()
    assert not any(owned.values())


def counted(compute, *options):
    runs = []
    return Derived(lambda: (runs.append(0), compute())[1], *options), runs


@pytest.mark.parametrize(("options", "times"), [((), 1), ((never,), 2)])
def test_an_equal_result_stops_a_change(options, times):
    number = Value(1)
    top, runs = counted(Derived(lambda: number.get() % 2, *options).get)
    top.get()
    number.set(3)
    assert top.stale
    assert (top.get(), len(runs)) == (1, times)


def test_what_is_no_longer_read_or_is_read_untracked_is_no_dependency():
    def compute():
        with untracked():
            hidden.get()
        return switch.get() and other.get()

    switch, other, hidden, node = Value(1), Value(1), Value(1), Derived(compute)
    node.get()
    switch.set(0)
    node.get()
    other.set(2)
    hidden.set(2)
    switch.set(0)
    assert not node.stale


@pytest.mark.parametrize("others", [0, 300])
def test_a_change_to_rows_reaches_only_their_readers(others):
    signal = RowSignal()
    reads = [(signal.track_row, 4), (signal.track_row, 5), (signal.track_rows, np.array([9, 5]))]
    reads += [(signal.track_rows, np.array(rows, int)) for rows in ([0, 9], [])]
    readers = [Derived(lambda read=read, rows=rows: read(rows)) for read, rows in reads]
    for reader in readers:
        reader.get()
    signal.notify_rows(np.array([5, *range(10, 10 + others)]))
    assert [reader.stale for reader in readers] == [False, True, True, False, False]


def test_going_stale_is_announced_once_and_what_was_owned_is_given_up_last():
    def compute():
        log.append(f"take {(held := number.get())}")
        on_release(lambda: log.append(f"give {held}"))

    log, number = [], Value(0)
    node = Derived(compute, never, lambda: log.append("stale"))
    node.get()
    number.set(1)
    number.set(2)
    node.get()
    assert log == ["take 0", "stale", "take 2", "give 0"]


def test_a_change_made_by_another_while_it_runs_leaves_it_stale():
    number = Value(0)
    writer = Derived(lambda: number.set(1))
    node = Derived(lambda: (number.get(), writer.get())[0])
    top = Derived(node.get)
    assert [top.get(), top.get(), top.stale] == [0, 1, False]


def test_a_signal_keeps_no_reader_alive():
    number = Value(0)
    (node := Derived(number.get)).get()
    gone = weakref.ref(node)
    del node
    gc.collect(0)
    number.set(1)
    assert gone() is None


def test_same_compares_arrays_inside_tuples():
    assert same((1, np.array([np.nan])), (1, np.array([np.nan])))
    for other in [(1, np.zeros((1, 1))), (1, np.ones(1)), (1,), (1, 0.0), None]:
        assert not same((1, np.zeros(1)), other)


def test_a_crowd_of_rows_reaches_only_its_readers():
    signal = RowSignal()
    reads = [np.array([5, 9000]), np.array([9000, 5]), np.array([9000, 9001])]
    readers = [Derived(lambda rows=rows: signal.track_rows(rows)) for rows in reads]
    readers += [Derived(lambda row=row: signal.track_row(row)) for row in (7, 9000)]
    for reader in readers:
        reader.get()
    signal.notify_rows(np.arange(5000))
    assert [reader.stale for reader in readers] == [True, True, False, True, False]
