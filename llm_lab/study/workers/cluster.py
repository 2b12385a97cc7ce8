"""Runs workers on a Ray cluster, for `--ray`. They get the project's code, and no key or data."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from math import floor
from pathlib import Path
from typing import Any

import llm_bots
import llm_lab
from llm_bots._base.package import how_to_add
from llm_bots.errors import LabError
from llm_bots.otree_internals.hooks import creation
from llm_bots.otree_internals.patching import Repair, replace_meanwhile
from llm_lab.study.design import sources
from llm_lab.study.design.plan import StudyPlan
from llm_lab.study.workers import process
from llm_lab.study.workers.pool import Workers

MAX_PROJECT_BYTES = 200_000_000


def require_ray() -> None:
    if find_spec("ray") is None:
        raise LabError(f"--ray needs Ray. {how_to_add('ray')}")


class _Actor:
    """Stands for a `ShippedWorker` on some node."""

    def __init__(self, ray: Any, handle: Any) -> None:
        self._ray = ray
        self._handle = handle
        self._start = handle.has_started.remote()

    def has_started(self) -> bool:
        """Tells whether it has started or has failed to, which `read` then reports."""
        return bool(self._ray.wait([self._start], timeout=0)[0])

    def read(self) -> bytes:
        try:
            return bytes(self._ray.get(self._handle.read.remote()))
        except self._ray.exceptions.RayError:
            return b""

    def write(self, data: bytes) -> None:
        self._handle.write.remote(data)

    def close(self) -> None:
        if self.has_started():
            with suppress(self._ray.exceptions.RayError):
                self._ray.get(self._handle.close.remote(), timeout=15)
        self._ray.kill(self._handle)


@contextmanager
def ray_workers(plan: StudyPlan, address: str, count: int | None) -> Iterator[Workers]:
    project = _zipped_project(plan)
    ray = _connect(address)
    try:
        ray.cloudpickle.register_pickle_by_value(process)
        cores = max(1, int(ray.cluster_resources().get("CPU", 1)))
        count = count or cores
        # More workers than cores share them; otherwise some would never start.
        share = min(1, floor(1000 * cores / count) / 1000)
        actor = ray.remote(num_cpus=share, max_concurrency=4)(process.ShippedWorker)
        shipped = ray.put(project)
        yield Workers(lambda: _Actor(ray, actor.remote(shipped)), count, are_local=False)
    finally:
        ray.shutdown()


def _connect(address: str) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        # Despite its name, on any system: the cluster listens on loopback alone.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    ray = import_module("ray")
    try:
        if address != "local":
            ray.init(address, logging_level="ERROR")
            return ray
        # Even with the dashboard and statistics off, Ray starts the dashboard's process, and
        # that asks the cloud providers' metadata services where it is running.
        with replace_meanwhile(
            import_module("ray._private.node").Node,
            "start_api_server",
            lambda *_, **__: None,
            Repair("A local cluster contacts other hosts."),
        ):
            ray.init("local", include_dashboard=False, logging_level="ERROR")
    except (OSError, ValueError, RuntimeError) as error:
        raise LabError(f"--ray {address}: {error}") from None
    return ray


def _zipped_project(plan: StudyPlan) -> bytes:
    configs = creation.session_configs().values()
    folders = {
        **{path.parent.name: path.parent for path in Path().glob("*/__init__.py")},
        **{name: Path(name) for name in ("_static", "_templates", "_locale")},
        **sources.app_folders([app for config in configs for app in config["app_sequence"]]),
        **{package.__name__: Path(package.__path__[0]) for package in (llm_bots, llm_lab)},
    }
    files = {path.name: path for path in Path().glob("*.py")}
    for top, folder in folders.items():
        files |= {f"{top}/{name}": path for name, path in sources.files_under(folder)}
    for name, path in sources.inputs(plan).items():
        if path.anchor or ".." in path.parts:
            raise LabError(f"--ray: {name} must be named by a path inside the project's folder.")
        files[name] = path
    if sum(path.stat().st_size for path in files.values()) > MAX_PROJECT_BYTES:
        raise LabError(
            f"--ray: the project's apps and _static are over {MAX_PROJECT_BYTES:,} bytes. "
            "Move out what the pages do not need."
        )
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in files.items():
            archive.write(path, name)
    return zipped.getvalue()
