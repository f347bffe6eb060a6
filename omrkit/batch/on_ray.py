"""The same batch on Ray Data. Each actor keeps a worker of its own, so limits and crashes are as on one machine."""

import logging
import math
import os
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from omrkit.batch.inputs import local_input
from omrkit.batch.job import FileOutcome, Job
from omrkit.batch.pool import Pool
from omrkit.batch.storage import fetch, is_remote
from omrkit.errors import OmrkitError, UsageError, needs_extra
from omrkit.inference.model import available_cores
from omrkit.results import Failure

MAX_FILES_PER_TASK = 16  # enough to hide a task's overhead, and little to do again when a node is lost
MIN_TASKS = 200  # where there are that many files, so that no worker is left with a long tail
OBJECT_STORE_BYTES = 200 * 2**20  # of shared memory: it holds names and results, never pages
QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}


@contextmanager
def run_on_ray(
    address: str, job: Job, names: Iterable[str | Failure], jobs: int | None
) -> Iterator[Iterator[FileOutcome]]:
    """A block that is connected to Ray, with an iterator of each name's outcome, in order."""
    ray = _import_ray(local=address == "local")
    try:
        _connect(ray, address, jobs)
        yield _outcomes(ray, job, list(names), jobs)
    except ray.exceptions.RayError as problem:
        raise OmrkitError(f"Ray could not finish the batch: {str(problem).strip().splitlines()[-1]}") from problem
    finally:
        ray.shutdown()


def _import_ray(local: bool) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_DATA_USAGE_DISABLED"] = "1"
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # its routine notices come as errors, on standard error
    if local:  # Ray's only switch for listening on loopback; without it, Ray also asks for a route to 8.8.8.8
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with needs_extra("ray", "--ray"):
        import ray
        import ray.data
    if local and ray._private.ray_constants.ENABLE_RAY_CLUSTER:
        raise UsageError("Ray was imported before --ray local could keep it off the network: use a new process")
    return ray


def _start_local(ray: Any, cores: int) -> None:
    # Even with the dashboard and usage reporting off, the dashboard's process asks three clouds' metadata services
    # where it runs. Ray has no option for that, and Ray Data does not need the process.
    with patch.object(ray._private.node.Node, "start_api_server"):
        ray.init(
            "local",
            num_cpus=cores,
            resources={"TPU": 0},  # looking for one may also ask a metadata service
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
            **QUIET,
        )


def _connect(ray: Any, address: str, jobs: int | None) -> None:
    if address.startswith("ray://"):
        raise UsageError("Ray Data does not run through a ray:// client: run on a node of the cluster, with --ray auto")
    try:
        if address == "local":
            _start_local(ray, jobs or available_cores())
        else:
            ray.init(address, **QUIET)
    except Exception as problem:  # some of Ray's have no narrower class
        raise OmrkitError(f"--ray {address} cannot be used: {problem}") from problem
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False


def _outcomes(ray: Any, job: Job, names: list[str | Failure], jobs: int | None) -> Iterator[FileOutcome]:
    if not names:
        return
    # A file in object storage is fetched by the worker that reads it.
    items = [name if isinstance(name, str) and is_remote(name) else local_input(name) for name in names]
    tasks = min(len(items), max(MIN_TASKS, math.ceil(len(items) / MAX_FILES_PER_TASK)))
    most = min(jobs or tasks, tasks)
    at_first = max(1, min(most, int(ray.cluster_resources().get("CPU", 1))))
    rows = ray.data.from_items([{"pickled": pickle.dumps(item)} for item in items], override_num_blocks=tasks).map(
        _Actor,
        fn_constructor_args=[job],
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=most, initial_size=at_first),
        num_cpus=1,
        num_gpus=int(job.settings["device"] != "cpu"),
    )
    for row in rows.iter_rows():
        outcome = pickle.loads(row["pickled"])
        if isinstance(outcome, OmrkitError):
            raise outcome
        yield outcome


class _Actor:
    def __init__(self, job: Job) -> None:
        self._pool = Pool(job, 1)

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        item = pickle.loads(row["pickled"])
        try:
            (outcome,) = self._pool.run([fetch(item) if isinstance(item, str) else item])
        except OmrkitError as problem:  # not the file's own, so it ends the batch
            self._pool.close()
            return {"pickled": pickle.dumps(problem)}
        return {"pickled": pickle.dumps(replace(outcome, content=None))}
