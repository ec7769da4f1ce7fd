"""A real Dask cluster of two processes, on the loopback interface."""

from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def dask_client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    web = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}  # Its health check listens too.
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, scheduler_kwargs=web, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client
