import os

import psutil
import pytest
from distributed import Client, LocalCluster


class Cluster:
    def __init__(self, client, wait_until):
        self.address, self._client, self._wait_until = client.scheduler.address, client, wait_until
        self._processes = client.run(os.getpid)

    def kill_a_busy_worker(self, after):
        self._wait_until(after, 120)
        busy = self._wait_until(lambda: [worker for worker, tasks in self._client.processing().items() if tasks])
        psutil.Process(self._processes[busy[0]]).kill()


@pytest.fixture
def cluster(wait_until):
    """Its workers stand in another folder than the command does."""
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as local, Client(local, set_as_default=False) as client:
        yield Cluster(client, wait_until)
