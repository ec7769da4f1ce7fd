"""Mapping a render job over items, here or on any executor."""

from __future__ import annotations

import inspect
import itertools
import pickle
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from ecsgl.app import App
from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, brief, suggest
from ecsgl.core.progress import progress_bar
from ecsgl.distributed.job_payload import JobPayload, Opened, pack
from ecsgl.distributed.worker import Answer, Order, WorkerContext, work
from ecsgl.world.world import World

T = TypeVar("T")
R = TypeVar("R")

# How many orders are out at once: some to find the workers, and more for each that has answered.
AT_FIRST, FOR_EACH_WORKER = 8, 4
_OPTIONS = inspect.signature(App).parameters.keys() - {"headless"} | {"executor"}


def render_map(
    job: Callable[[App, T], R],
    items: Iterable[T],
    *,
    executor: Executor | None = None,
    world: World | None = None,
    **options: Any,
) -> list[R]:
    """Call `job(app, item)` for each item, and return the results in the items' order.

    Each call gets a new headless `App(**options)` on its own copy of `world`, so no result depends
    on what ran before. A worker process is sent the world when it first needs it, and keeps one
    context and cache for all its jobs. Without an executor, the jobs run here.
    """
    _check(job, items, executor, options)
    checks.optional(checks.instance(World))("The world of render_map", world)
    items = list(items)
    parcel = JobPayload.of((job, World() if world is None else world, options))
    results: dict[int, bytes] = {}
    finished = _here(parcel, items) if executor is None else _there(executor, parcel, items)
    with progress_bar(len(items), "job") as bar, closing(finished):  # type: ignore[type-var]
        for index, result in finished:
            results[index] = result
            bar.update()
    return [pickle.loads(results.pop(index)) for index in range(len(items))]


def _here(parcel: JobPayload, items: list[Any]) -> Iterator[tuple[int, bytes]]:
    opened = Opened(parcel)
    with closing(WorkerContext()) as studio:
        for index, item in enumerate(items):
            with _naming(index, item):
                result = studio.run(opened, pack("An item", item))
            yield index, result


def _there(executor: Executor, parcel: JobPayload, items: list[Any]) -> Iterator[tuple[int, bytes]]:
    """An executor cannot address a worker. So orders go without the parcel; a worker that lacks it
    says so, and the order goes again with it. That worker is idle, and so likely to get it."""
    name, serials = secrets.token_hex(8), itertools.count()
    waiting = deque(range(len(items)))
    out: dict[Future[Answer], tuple[int, int]] = {}
    supplied: dict[str, int] = {}  # The last order that took the parcel for each worker's sake.

    def send(index: int, enclosed: JobPayload | None) -> int:
        with _naming(index, items[index]):
            item, serial = pack("An item", items[index]), next(serials)
        order = Order((name, serial), parcel.key, enclosed, item)
        out[executor.submit(work, order)] = index, serial
        return serial

    try:
        while waiting or out:
            while waiting and len(out) < AT_FIRST + FOR_EACH_WORKER * len(supplied):
                send(waiting.popleft(), None)
            for future in sorted(wait(out, return_when=FIRST_COMPLETED).done, key=out.__getitem__):
                index, serial = out.pop(future)
                with _naming(index, items[index]):
                    worker, result = future.result()
                last = supplied.setdefault(worker, -1)
                if result is not None:
                    yield index, result
                elif serial > last:
                    supplied[worker] = send(index, parcel)
                else:  # It was refused before the parcel could arrive.
                    waiting.appendleft(index)
    finally:
        wait([future for future in out if not future.cancel()])


@contextmanager
def _naming(index: int, item: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"render_map was at item {index}: {brief(item)}")
        raise


def _check(job: Any, items: object, executor: object, options: dict[str, Any]) -> None:
    checks.function_name("job", job, "app", "item")
    if not isinstance(items, Iterable):
        raise BadTypeError(f"The items must be a list, a range or the like, not {brief(items)}.")
    if not isinstance(executor, Executor | None):
        raise BadTypeError(
            f"The executor must be a concurrent.futures.Executor, not {brief(executor)}. "
            "For a Dask client, pass client.get_executor()."
        )
    for name in options.keys() - _OPTIONS:
        raise BadTypeError(f"render_map takes no {name!r}.{suggest(name, _OPTIONS)}")
