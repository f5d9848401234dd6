"""Connections to the engines. Each stays open over a workload, so that start-up is not timed."""

import os
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import takewhile
from typing import IO

import psycopg

from .places import BENCH, TOOLS

Rows = list[list[str]]

NULL = ""  # ClickHouse reads an empty field as '', and no answer needs the two told apart
JDBC_DRIVER = "/usr/share/java/postgresql.jar"


class EngineError(Exception):
    pass


class Session(ABC):
    @abstractmethod
    def fetch(self, sql: str) -> Iterator[list[str]]:
        """Returns once all rows have arrived. Python takes them apart later, off the clock."""

    def run(self, sql: str) -> Rows:
        return list(self.fetch(sql))


class Postgres(Session):
    def __init__(self, connection: psycopg.Connection[tuple[object, ...]]) -> None:
        self.connection = connection

    def fetch(self, sql: str) -> Iterator[list[str]]:
        try:
            result = self.connection.execute(sql.encode(), prepare=False).pgresult
        except psycopg.Error as error:
            raise EngineError(f"{error}\nin: {sql}") from error
        assert result is not None
        return (
            [(result.get_value(row, column) or b"").decode() for column in range(result.nfields)]
            for row in range(result.ntuples)
        )


@contextmanager
def connect(database: str | None = None) -> Iterator[Postgres]:
    connection = psycopg.connect(dbname=database, autocommit=True)
    try:
        yield Postgres(connection)
    finally:
        connection.close()


@contextmanager
def scratch_database(name: str) -> Iterator[Postgres]:
    with connect() as server:
        server.run(f"CREATE DATABASE {name}")
        try:
            with connect(name) as session:
                yield session
        finally:
            server.run(f"DROP DATABASE {name} WITH (FORCE)")


class Shell(Session):
    """A program that reads a statement a line and prints its rows, tab-separated."""

    END = "end of rows"

    def __init__(self, process: subprocess.Popen[str], errors: IO[str]) -> None:
        self.process = process
        self.errors = errors

    def fetch(self, sql: str) -> Iterator[list[str]]:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f"{sql};\n.print {self.END}\n")
        self.process.stdin.flush()
        lines = list(takewhile(lambda line: line != f"{self.END}\n", self.process.stdout))
        self.errors.seek(0)
        if (message := self.errors.read()) or self.process.poll() is not None:
            raise EngineError(f"{message or 'it exited'}\nin: {sql[:1000]}")
        return ([NULL if v == "\\N" else v for v in line[:-1].split("\t")] for line in lines)


@contextmanager
def shell(command: list[str]) -> Iterator[Shell]:
    with (
        tempfile.TemporaryFile("a+") as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            env=os.environ | {"NODE_PATH": str(TOOLS / "node_modules"), "TZ": "UTC"},
        ) as process,
    ):
        yield Shell(process, errors)


def clickhouse() -> AbstractContextManager[Shell]:
    return shell(["node", str(BENCH / "clients/clickhouse.js")])


@contextmanager
def duckdb() -> Iterator[Shell]:
    """Its tables are in a file, as those of someone who loads them once would be."""
    options = ["-batch", "-list", "-noheader", "-separator", "\t", "-nullvalue", "\\N"]
    with (
        tempfile.TemporaryDirectory() as folder,
        shell([str(TOOLS / "duckdb/bin/duckdb"), *options, f"{folder}/bench.duckdb"]) as session,
    ):
        yield session


def jdbc(beside: Postgres) -> AbstractContextManager[Shell]:
    """A second connection to the same database."""
    info = beside.connection.info
    target = [f"{info.host}/.s.PGSQL.{info.port}", info.dbname, info.user]
    return shell(["java", "-cp", f"{JDBC_DRIVER}:{TOOLS}", "RowLimit", *target])
