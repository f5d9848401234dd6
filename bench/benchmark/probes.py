"""Figures other than time, taken from ncdc_fdw after its timed runs."""

import gzip
import json
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .inputs import Input
from .sessions import Postgres, connect

MB = 1024 * 1024
MEMORY_GOAL_MB = 64
CACHE_SIZE_GOAL = 1.5  # times the gzipped files
FILE_LIST_BYTES = 256  # allowed for each file's path and status


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    limit: float | None = None

    @property
    def met(self) -> bool | None:
        return None if self.limit is None else self.value <= self.limit


Probe = Callable[[Postgres, str, Input], Figure]


def private_bytes(pid: str) -> int:
    try:
        status = Path("/proc", pid, "status").read_text()
    except (FileNotFoundError, ProcessLookupError):  # a worker that has finished
        return 0
    match = re.search(r"RssAnon:\s*(\d+) kB", status)
    return int(match[1]) * 1024 if match else 0


def memory(session: Postgres, query: str, data: Input) -> Figure:
    """Samples the backend and its workers during one more run."""
    leader = session.connection.info.backend_pid
    processes = f"SELECT pid FROM pg_stat_activity WHERE {leader} IN (pid, leader_pid)"
    peak = 0
    with connect() as watcher, ThreadPoolExecutor(1) as pool:
        running = pool.submit(explain, session, "ANALYZE, TIMING OFF", query)
        while True:
            peak = max(peak, *(private_bytes(pid) for (pid,) in watcher.run(processes)))
            if wait([running], timeout=0.002).done:
                break
        running.result()
    if peak == 0:
        raise RuntimeError("the server's processes cannot be seen in /proc")
    ((work_mem,),) = session.run("SELECT pg_size_bytes(current_setting('work_mem'))")
    limit = MEMORY_GOAL_MB + (int(work_mem) + FILE_LIST_BYTES * data.files) / MB
    return Figure("peak private memory", peak / MB, "MB", limit)


def explain(session: Postgres, options: str, query: str) -> Any:
    ((plan,),) = session.run(f"EXPLAIN ({options}, FORMAT JSON) {query}")
    return json.loads(plan)[0]


def nodes(plan: Any) -> Iterator[Any]:
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


def files_read(files: int = 0, stations: int = 0) -> Probe:
    """At most that many files, or those of that many stations."""

    def probe(session: Postgres, query: str, data: Input) -> Figure:
        plan = explain(session, "ANALYZE, TIMING OFF", query)["Plan"]
        scans = [node for node in nodes(plan) if node["Node Type"] == "Foreign Scan"]
        if not scans:
            raise RuntimeError("the plan has no foreign scan")
        count = sum(scan["Files Read"] for scan in scans)
        return Figure("files read", count, limit=files + stations * data.recipe.years)

    return probe


def planning_time(session: Postgres, query: str, _: Input) -> Figure:
    return Figure("planning time", explain(session, "SUMMARY", query)["Planning Time"], "ms")


def index_size(session: Postgres, _query: str, _: Input) -> Figure:
    """Of one refresh: the rows that earlier runs left behind are cleared first."""
    session.run("VACUUM FULL ncdc.file_index")
    ((size,),) = session.run("SELECT pg_total_relation_size('ncdc.file_index')")
    return Figure("index size", int(size) / MB, "MB")


def cache_size(session: Postgres, _query: str, data: Input) -> Figure:
    """Plain files are taken to compress as their first one does."""
    ((size,),) = session.run("SELECT bytes FROM ncdc.caches")
    gzipped = float(data.disk_bytes)
    if data.disk_bytes == data.text_bytes:
        sample = data.paths()[0].read_bytes()
        gzipped *= len(gzip.compress(sample, 6)) / len(sample)
    return Figure("cache size", int(size) / MB, "MB", CACHE_SIZE_GOAL * gzipped / MB)


def cache_written(session: Postgres, _query: str, _: Input) -> Figure:
    """By the last refresh, after one file had changed."""
    ((folder, started),) = session.run(
        "SELECT directory, (SELECT extract(epoch FROM max(started_at)) FROM ncdc.refreshes) "
        "FROM ncdc.caches"
    )
    files = [path.stat() for path in Path(folder).iterdir()]
    written = sum(file.st_size for file in files if file.st_mtime >= float(started))
    return Figure("cache written", written / MB, "MB")
