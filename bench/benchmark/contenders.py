"""One contender at one workload: set up, then timed a run at a time."""

import os
import subprocess
import time
from contextlib import ExitStack
from string import Template
from typing import Protocol

from . import sessions
from .inputs import Input
from .places import TOOLS
from .probes import Figure
from .routes import SUMMARIZE
from .scripts import OUTPUT, facts, script_for
from .sessions import EngineError, Postgres, Rows, Session
from .workloads import OURS, Workload

# The index trusts a file only once it has been left alone this long.
SETTLING_S = 2.1


class Contender(Protocol):
    def run(self) -> float:
        """Returns the seconds taken."""

    def answer(self) -> Rows | None:
        """That of the last run."""

    def figures(self) -> list[Figure]: ...


class Floor:
    def __init__(self, data: Input) -> None:
        self.data = data

    def run(self) -> float:
        lines, seconds = subprocess.check_output([TOOLS / "floor", self.data.unpacked]).split()
        if int(lines) != self.data.lines:
            raise EngineError(f"counted {int(lines)} lines, but {self.data.lines} were written")
        return float(seconds)

    def answer(self) -> None:
        return None

    def figures(self) -> list[Figure]:
        return []


class Engine:
    def __init__(self, name: str, workload: Workload, data: Input, stack: ExitStack) -> None:
        self.name, self.workload, self.data = name, workload, data
        self.script = script_for(name, workload, data)
        self.rows: Rows = []
        self.session: Session
        if name == "clickhouse":
            self.session = stack.enter_context(sessions.clickhouse())
        elif name == "duckdb":
            self.session = stack.enter_context(sessions.duckdb())
        else:
            database = f"bench_{name}_{os.getpid()}"
            self.session = stack.enter_context(sessions.scratch_database(database))

        if name == OURS and SUMMARIZE in workload.route.script.setup + workload.route.script.before:
            newest = max(path.stat().st_ctime for path in data.paths())
            time.sleep(max(0.0, newest + SETTLING_S - time.time()))
        for sql in self.script.setup:
            self.session.run(sql)
        if name == OURS and workload.route.jdbc:
            assert isinstance(self.session, Postgres)
            self.session = stack.enter_context(sessions.jdbc(self.session))

    def run(self) -> float:
        for sql in self.script.before:
            self.session.run(sql)
        if self.workload.route.writes_file:
            OUTPUT.unlink(missing_ok=True)
        if self.name == OURS and self.workload.cache == "touched":
            next(self.data.folder.glob("*/*")).touch()

        start = time.perf_counter()
        results = [self.session.fetch(sql) for sql in self.script.timed]
        seconds = time.perf_counter() - start
        self.rows = [row for result in results for row in result]

        if self.name == OURS and self.workload.files_refreshed:
            due = Template(self.workload.files_refreshed).substitute(facts(self.data))
            if self.rows != [[due]]:
                raise EngineError(f"the refresh read {self.rows} files instead of {due}")
        return seconds

    def answer(self) -> Rows:
        if self.workload.route.writes_file:
            lines = OUTPUT.read_bytes().count(b"\n")
            OUTPUT.unlink()
            return [[str(lines)]]
        return self.session.run(self.script.answer) if self.script.answer else self.rows

    def figures(self) -> list[Figure]:
        if self.name != OURS or not isinstance(self.session, Postgres):
            return []
        (query,) = script_for("plain", self.workload, self.data).timed
        return [probe(self.session, query, self.data) for probe in self.workload.probes]


def start(name: str, workload: Workload, data: Input, stack: ExitStack) -> Contender:
    return Floor(data) if name == "floor" else Engine(name, workload, data, stack)
