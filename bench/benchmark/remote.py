"""Figures for remote paths, from a store on 127.0.0.1 that delays each request."""

import math
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .inputs import Input
from .places import CACHE
from .probes import Figure
from .sessions import EngineError, Postgres

DELAY_S = 0.05
BUCKET = "bench"


class Store(ThreadingHTTPServer):
    """One bucket, which fits on one page of a listing."""

    request_queue_size = 256

    def __init__(self, data: Input) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {str(path.relative_to(data.folder)): path for path in data.paths()}
        contents = "".join(
            f"<Contents><Key>{key}</Key><Size>{path.stat().st_size}</Size><ETag>1</ETag></Contents>"
            for key, path in self.files.items()
        )
        self.listing = (
            f"<ListBucketResult><IsTruncated>false</IsTruncated>{contents}</ListBucketResult>"
        ).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Store

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        time.sleep(DELAY_S)
        path = self.server.files.get(self.path.removeprefix(f"/{BUCKET}/"))
        self.send_response(200)
        size = path.stat().st_size if path else len(self.server.listing)
        self.send_header("Content-Length", str(size))
        self.end_headers()
        if path:
            with path.open("rb") as file:
                self.connection.sendfile(file)
        else:
            self.wfile.write(self.server.listing)


class Twin:
    """The session's one foreign table, and another of its name over the store."""

    def __init__(self, session: Postgres, query: str, store: Store) -> None:
        self.session, self.query, self.store = session, query, store
        ((self.table, self.format),) = session.run(
            "SELECT ftrelid::regclass, option_value FROM pg_foreign_table,"
            " pg_options_to_table(ftoptions) WHERE option_name = 'format'"
        )
        self.answer = sorted(session.run(query))
        session.run("CREATE SCHEMA remote")
        session.run(
            f"CREATE SERVER store FOREIGN DATA WRAPPER ncdc_fdw OPTIONS (endpoint '{store.url}')"
        )

    def attach(self) -> None:
        self.session.run(f"DROP FOREIGN TABLE IF EXISTS remote.{self.table}")
        self.session.run(
            f"SELECT ncdc.attach('remote.{self.table}', 's3://{BUCKET}/', '{self.format}',"
            " server => 'store')"
        )

    def time_query(self, schema: str) -> float:
        self.session.run(f"SET search_path = {schema}")
        start = time.perf_counter()
        rows = self.session.fetch(self.query)
        seconds = time.perf_counter() - start
        if sorted(rows) != self.answer:
            raise EngineError(f"the table in schema {schema} gave another answer")
        return seconds

    def time_first_query(self) -> float:
        self.attach()
        return self.time_query("remote")

    def time_curl_and_query(self) -> float:
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            command = ["curl", "-q", "-fsS", "--noproxy", "*", "--parallel", "--no-progress-meter"]
            for number, key in enumerate(self.store.files):
                command += [
                    "-o",
                    str(Path(folder, str(number))),
                    f"{self.store.url}/{BUCKET}/{key}",
                ]
            start = time.perf_counter()
            subprocess.run([*command, "--parallel-immediate"], check=True)
            return time.perf_counter() - start + self.time_query("public")


@contextmanager
def twin_of(session: Postgres, query: str, data: Input) -> Iterator[Twin]:
    with Store(data) as store:
        threading.Thread(target=store.serve_forever, daemon=True).start()
        try:
            yield Twin(session, query, store)
        finally:
            store.shutdown()
            session.run("RESET search_path; DROP SCHEMA remote CASCADE; DROP SERVER store")


def percentage(ours: Callable[[], float], other: Callable[[], float], runs: int) -> float:
    """Of the best times, taken in turn."""
    best = [math.inf, math.inf]
    for _ in range(runs):
        best = [min(best[0], ours()), min(best[1], other())]
    return 100 * best[0] / best[1]


def first_query(session: Postgres, query: str, data: Input) -> Figure:
    with twin_of(session, query, data) as twin:
        share = percentage(twin.time_first_query, twin.time_curl_and_query, 3)
    return Figure("first remote query, of curl --parallel and the local one", share, "%", 130)


def later_query(session: Postgres, query: str, data: Input) -> Figure:
    with twin_of(session, query, data) as twin:
        twin.time_first_query()
        share = percentage(lambda: twin.time_query("remote"), lambda: twin.time_query("public"), 5)
    return Figure("remote query within max_age, of the local one", share, "%", 110)
