"""What runs on a worker: a fresh app for each item, on a context and a cache that last."""

from __future__ import annotations

import os
import pickle
import secrets
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from ecsgl.app import App
from ecsgl.core.memory.cache import STATE_MEMORY
from ecsgl.distributed.job_payload import JobPayload, Opened, pack
from ecsgl.render.resources import Resources
from ecsgl.world.bridge import esper_bridge

PARCELS = 2  # How many a worker keeps, so that two programs can share it.


class Order(NamedTuple):
    serial: tuple[str, int]  # Dask would take equal orders for one, and repeat the first answer.
    key: bytes
    parcel: JobPayload | None
    item: bytes


class Answer(NamedTuple):
    worker: str
    result: bytes | None  # None: this worker needs the parcel.


class WorkerContext:
    """The contexts and caches of one thread, by device."""

    def __init__(self) -> None:
        self.resources: dict[int | None, Resources] = {}

    def run(self, opened: Opened, item: bytes) -> bytes:
        job, world, options = opened.copy()
        try:
            with _JobApp(self, world, options) as app, esper_bridge.current(world.name):
                return pack("The result of the job", job(app, pickle.loads(item)))
        finally:
            world.close()

    def close(self) -> None:
        for resources in self.resources.values():
            resources.device.context.activate()
            resources.kept = False
            resources.close()


class _JobApp(App):
    __slots__ = ("_studio",)

    def __init__(self, studio: WorkerContext, world: Any, options: dict[str, Any]) -> None:
        self._studio = studio
        super().__init__(world, headless=True, **options)

    def _connect(
        self, headless: bool | None, device: int | None, budget: int
    ) -> tuple[Resources, bool]:
        kept = self._studio.resources
        if device not in kept:
            kept[device], _ = super()._connect(headless, device, budget)
        resources = kept[device]
        resources.kept = True
        resources.cache.budget, resources.cache.state_memory = budget, STATE_MEMORY
        resources.device.stats.restart()
        return resources, False


class Worker:
    """One for each process. Its jobs all run on one thread of its own, whichever threads they
    come from: a context belongs to a thread, and esper has one current world for a process."""

    def __init__(self) -> None:
        self.name = secrets.token_hex(8)
        self.thread = ThreadPoolExecutor(1, thread_name_prefix="ecsgl")
        self._studio = WorkerContext()
        self._opened: dict[bytes, Opened] = {}  # The most recently used is last.

    def fill(self, order: Order) -> Answer:
        opened = self._opened.pop(order.key, None) or (order.parcel and Opened(order.parcel))
        if not opened:
            return Answer(self.name, None)
        self._opened = dict([*self._opened.items(), (order.key, opened)][-PARCELS:])
        return Answer(self.name, self._studio.run(opened, order.item))


_workers: dict[int, Worker] = {}  # By process, since a fork has this but not the thread.


def work(order: Order) -> Answer:
    worker = _workers.get(os.getpid()) or _workers.setdefault(os.getpid(), Worker())
    return worker.thread.submit(worker.fill, order).result()
