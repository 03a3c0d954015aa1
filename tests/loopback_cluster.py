"""A real Dask scheduler and workers, which listen on the loopback interface alone."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@dataclass
class Cluster:
    address: str
    client: object
    scheduler: subprocess.Popen
    workers: dict
    lost_jobs: int = 0

    def kill_a_busy_worker(self, after_jobs=1, wait_s=300):
        """Once it has finished so many more jobs, and while it holds another."""

        def state(dask_scheduler):
            (worker,) = (one for one in dask_scheduler.workers.values() if one.name == "worker-0")
            return [task.key for task in worker.processing]

        seen, end = set(), time.monotonic() + wait_s
        while time.monotonic() < end:
            held = self.client.run_on_scheduler(state)
            seen.update(held)
            if held and len(seen) - len(held) >= after_jobs:
                self.workers["worker-0"].kill()
                self.lost_jobs = len(held)
                return
            time.sleep(0.02)


@contextmanager
def loopback_cluster(folder, workers=2):
    """The workers have their own folder and cache, so that they see no file of the client's by a relative path."""
    from distributed import Client

    folder.mkdir(parents=True)
    environment = os.environ | {
        "LOWCOUNT_CACHE": str(folder / "cache"),
        "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    }
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log.txt").open("w"))

        def start(program, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=environment, stderr=log))
            stack.callback(process.kill)
            return process

        scheduler, file = (
            start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json"),
            folder / "scheduler.json",
        )
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None, (folder / "log.txt").read_text()
            time.sleep(0.05)
        address, names = json.loads(file.read_text())["address"], [f"worker-{n}" for n in range(workers)]
        alone = ("--nthreads", "1", "--no-nanny", "--local-directory", ".")
        started = {name: start("worker", address, "--name", name, *alone) for name in names}
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(workers, timeout=120)
        yield Cluster(address, client, scheduler, started)
