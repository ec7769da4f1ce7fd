import itertools
from dataclasses import dataclass

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import ecsgl as eg
from ecsgl.core.memory.cache import VariantFamily
from tests.support import EFFORT

KEYS, SIZES, PICK = st.integers(0, 8), st.sampled_from([0, 1, 4, 9]), st.integers(0, 99)
FAMILIES = [None, VariantFamily("one", 1), VariantFamily("default")]  # By key % 3.


@dataclass
class Held:
    value: int
    size: int
    users: int = 0
    released: int = 0


class CacheMachine(RuleBasedStateMachine):
    """The model keeps a time for each release, and sorts by it."""

    def __init__(self):
        super().__init__()
        self.freed, self.built, self.leases, self.model = [], [], [], {}
        self.cache = eg.ResourceCache(self.freed.append, budget=10, state_memory=1)
        self.time, self.hits, self.evictions = itertools.count(), 0, 0

    def idle(self):
        keys = [key for key, held in self.model.items() if not held.users]
        return sorted(keys, key=lambda key: self.model[key].released)

    def total(self):
        return sum(held.size for held in self.model.values())

    def evict(self, keys):
        self.evictions += len(keys)
        return [self.model.pop(key).value for key in keys]

    @rule(key=KEYS, size=SIZES)
    def acquire(self, key, size):
        def build():
            self.built.append(len(self.built))
            return self.built[-1], size

        self.hits += key in self.model
        held = self.model.setdefault(key, Held(len(self.built), size))
        held.users += 1
        self.leases.append((key, self.cache.acquire(key, build, FAMILIES[key % 3])))
        assert self.leases[-1][1].value == held.value

    @rule(uses=st.lists(st.tuples(KEYS, SIZES), min_size=2, max_size=6))
    def use(self, uses):
        for key, size in uses:
            self.acquire(key, size)
            self.release(-1)

    @precondition(lambda self: self.leases)
    @rule(pick=PICK)
    def release(self, pick):
        key, lease = self.leases.pop(pick % len(self.leases))
        lease.release()
        lease.release()
        lease.resize(1000)
        self.model[key].users -= 1
        self.model[key].released = next(self.time)

    @precondition(lambda self: self.leases)
    @rule(pick=PICK, size=SIZES)
    def resize(self, pick, size):
        key, lease = self.leases[pick % len(self.leases)]
        lease.resize(size)
        self.model[key].size = size

    @rule(budget=st.integers(0, 25), memory=st.integers(0, 3))
    def trim(self, budget, memory):
        self.cache.budget, self.cache.state_memory, start = budget, memory, len(self.freed)
        self.cache.trim()
        surplus, oldest = [], []
        for family, limit in ((1, 1), (2, memory)):
            surplus += self.evict([key for key in self.idle()[::-1] if key % 3 == family][limit:])
        for key in self.idle():
            if self.total() > budget and self.model[key].size:
                oldest += self.evict([key])
        freed = self.freed[start:]
        assert sorted(freed[: len(surplus)]) == sorted(surplus)
        assert freed[len(surplus) :] == oldest

    @rule()
    def collect(self):
        self.cache.collect()
        self.evict(self.idle())

    @rule(key=KEYS)
    def discard(self, key):
        self.cache.discard(key)
        if key in self.idle():
            del self.model[key]

    @invariant()
    def agrees(self):
        cache, kept = self.cache, {key: held.value for key, held in self.model.items()}
        assert {entry.key: entry.value for entry in cache} == kept
        assert sorted([*self.freed, *kept.values()]) == self.built
        assert not {lease.value for _, lease in self.leases} & set(self.freed)
        assert (cache.bytes, cache.hits, cache.evictions) == (
            self.total(),
            self.hits,
            self.evictions,
        )

    def teardown(self):
        self.cache.close()
        for _, lease in self.leases:
            lease.resize(7)
            lease.release()
        self.cache.trim()
        assert (sorted(self.freed), self.cache.bytes, len(self.cache)) == (self.built, 0, 0)


TestCache = CacheMachine.TestCase
TestCache.settings = settings(max_examples=25 * EFFORT, stateful_step_count=30)


def test_a_failed_build_leaves_nothing_behind():
    cache = eg.ResourceCache(print, budget=0)
    with pytest.raises(ZeroDivisionError):
        cache.acquire("key", lambda: 1 / 0)
    assert (len(cache), cache.bytes) == (0, 0)
    assert cache.acquire("key", lambda: ("value", 3)).value == "value"


@pytest.mark.parametrize("stop", range(4))
def test_ctrl_c_in_a_keys_hash_stays_ctrl_c(stop):
    class Key:
        left = -1

        def __hash__(self):
            self.left -= 1
            if self.left == -1:
                raise KeyboardInterrupt
            return 0

    cache = eg.ResourceCache(print, budget=0)
    cache.acquire(key := Key(), lambda: ("value", 3), FAMILIES[1]).release()
    key.left = stop
    try:
        cache.trim()
    except KeyboardInterrupt:
        assert key.left == -1
    else:
        assert key.left >= 0
        assert len(cache) == 0
