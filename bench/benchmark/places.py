"""Where the benchmark finds its programs, keeps its files and runs."""

import os
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
TOOLS = Path(os.environ["NCDC_BENCH_TOOLS"])
# Not under the home folder, which the server's user may be unable to enter.
CACHE = Path(os.environ.get("NCDC_BENCH_CACHE", "/var/tmp/ncdc_fdw-bench")).resolve()

# Every contender gets the same two cores, however many the machine has.
CORES = 2
