"""The benchmark's inputs: what each holds, and generating it once into the cache."""

import gzip
import hashlib
import json
import math
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from .places import CACHE, TOOLS

LAST_YEAR = 2019
YEAR_DAYS = 365


@dataclass(frozen=True)
class Recipe:
    """One job for the generator for each station and year. Jobs with one path share a file."""

    layout: str
    path: str
    stations: int = 1
    years: int = 1
    count: int = YEAR_DAYS  # a job's size: see generate/generate.h
    grows: str | None = "stations"  # the field that --scale multiplies
    seed: int = 1

    def gzipped(self) -> "Recipe":
        return replace(self, path=self.path + ".gz")


@dataclass(frozen=True)
class Derived:
    """Another input: in one tar file, file by file in zips or by PACKERS, or tenfold."""

    kind: str
    of: str


STATION_YEAR = "{year}/{usaf}-{wban}-{year}"
ISD = Recipe("isd", STATION_YEAR, stations=29, years=10)
GSOD = Recipe("gsod", STATION_YEAR + ".op", stations=1200, years=10)
CLASSIC = Recipe("classic", "{year}-tripdata.csv", count=5_100_000, grows="count")
LYFT = replace(CLASSIC, layout="lyft", count=5_500_000)

# About 300 MB each, in files of the size that NOAA serves.
NOAA_LAYOUTS = [
    Recipe("isd-csv", "{year}/{usaf}{wban}.csv", stations=5, years=10),
    Recipe("gsod-csv", "{year}/{usaf}{wban}.csv", stations=350, years=10),
    Recipe("isd-lite", STATION_YEAR, stations=55, years=10),
    Recipe("ghcn-dly", "USW000{wban}.dly", stations=310, years=50),
    Recipe("ghcn-csv", "{year}.csv", years=10, count=390, grows="count"),
    Recipe("ghcn-hourly", "{year}/GHCNh_USW000{wban}_{year}.psv", stations=3, years=10),
    Recipe("ghcn-wide", "{usaf}.csv", stations=220, count=30 * YEAR_DAYS),
    Recipe("ssod", "{year}/SSOD_USW000{wban}_{year}.csv", stations=450, years=10),
    Recipe("lcd", "{year}/LCD_USW000{wban}_{year}.csv", stations=7, years=10),
]

# The program that packs a file, by the suffix that it gives it.
PACKERS = {"zst": "zstd", "xz": "xz", "bz2": "bzip2"}

RECIPES: dict[str, Recipe | Derived] = {
    "isd-gz": ISD.gzipped(),
    "isd-text": replace(ISD, path="isd.txt"),
    "gsod-gz": GSOD.gzipped(),
    "gsod-text": replace(GSOD, path="gsod.op"),
    "bike-classic": CLASSIC,
    "bike-lyft": LYFT,
    "trips": Recipe("lyft-month", "{year}-{wban}.csv", 12, years=5, count=76_700, grows="count"),
    "readings": Recipe("readings", "readings.txt", count=40_000_000, grows="count"),
    "words": Recipe("words", "words.txt", count=5_250_000, grows="count"),
    **{recipe.layout: recipe for recipe in NOAA_LAYOUTS},
    **{recipe.layout + "-gz": recipe.gzipped() for recipe in NOAA_LAYOUTS},
    "stations": Recipe("stations", "isd-history.csv", count=29_000, grows=None),
    # Other values, sizes and file counts than the headline inputs have, which tuning follows.
    "isd-files": replace(ISD, stations=14, years=4, seed=2),
    "gsod-files": replace(GSOD, stations=500, years=4, seed=2),
    "bike-files": replace(LYFT, years=6, count=200_000, seed=2),
    "isd-one-gz": replace(ISD, path="isd.gz", stations=18, years=4, seed=2),
    "bike-quoted": replace(CLASSIC, layout="quoted", years=3, count=480_000, seed=2),
    "bike-month-first": replace(CLASSIC, layout="month-first", years=3, count=480_000, seed=2),
    "bike-gz": replace(LYFT, years=12, count=200_000, seed=2).gzipped(),
    "bike-zips": Derived("zip", of="bike-gz"),
    "gsod-tar": Derived("tar", of="gsod-gz"),
    "isd-plain": replace(ISD, stations=6, years=4, seed=2),
    **{f"isd-{suffix}": Derived(suffix, of="isd-plain") for suffix in PACKERS},
    "isd-rows": replace(ISD, path="isd.txt", stations=15, years=3, seed=3),
    "gsod-rows": replace(GSOD, path="gsod.op", stations=300, years=3, seed=3),
    "isd-small": Recipe("isd", STATION_YEAR, count=120, grows=None),
    "gsod-small": Recipe("gsod", "gsod.op", years=10, grows=None),
    "bike-small": replace(LYFT, count=4000, grows=None),
    "gsod-archive": replace(GSOD, stations=50_000, count=10).gzipped(),
}
RECIPES |= {f"{name}-tenfold": Derived("tenfold", of=name) for name in RECIPES}


def station_numbers(index: int) -> tuple[int, int]:
    """The USAF and WBAN numbers of the nth station."""
    return 700_000 + index * 17 % 299_993, 10_000 + index % 80_000


@dataclass(frozen=True)
class Input:
    """A generated input, with the figures that it came out with."""

    name: str
    folder: Path
    unpacked: Path  # the same records outside any archive
    recipe: Recipe
    fingerprint: str
    files: int
    disk_bytes: int
    text_bytes: int
    lines: int

    def paths(self) -> list[Path]:
        return files_under(self.folder)

    def glob(self) -> str:
        """What the peers read."""
        return str(self.unpacked / ("*/*" if "/" in self.recipe.path else "*"))


def files_under(folder: Path) -> list[Path]:
    return sorted(Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def run_generator(recipe: Recipe, jobs: list[str]) -> tuple[int, int]:
    command = [str(TOOLS / "generate"), recipe.layout, str(recipe.seed)]
    text_bytes, lines = subprocess.check_output(command, input="".join(jobs), text=True).split()
    return int(text_bytes), int(lines)


def generate(recipe: Recipe, folder: Path) -> tuple[int, int]:
    """Returns the bytes and lines of text."""
    jobs_of: dict[str, list[str]] = {}
    for year in range(LAST_YEAR - recipe.years + 1, LAST_YEAR + 1):
        for usaf, wban in map(station_numbers, range(recipe.stations)):
            path = f"{folder}/{recipe.path.format(usaf=usaf, wban=wban, year=year)}"
            jobs_of.setdefault(path, []).append(f"{usaf} {wban} {year} {recipe.count} {path}\n")
    for parent in set(map(os.path.dirname, jobs_of)):
        os.makedirs(parent, exist_ok=True)
    files = list(jobs_of.values())
    cores = min(len(files), os.cpu_count() or 1)
    shares = [[job for jobs in files[core::cores] for job in jobs] for core in range(cores)]
    with ThreadPoolExecutor(cores) as pool:
        totals = list(pool.map(lambda jobs: run_generator(recipe, jobs), shares))
    return sum(size for size, _ in totals), sum(lines for _, lines in totals)


def derive(kind: str, source: Input, folder: Path) -> tuple[int, int]:
    if kind == "tenfold":
        for path in source.paths():
            parent = folder / path.parent.relative_to(source.folder)
            parent.mkdir(exist_ok=True)
            for copy in range(10):
                os.link(path, parent / f"{copy}-{path.name}")
        return 10 * source.text_bytes, 10 * source.lines
    if kind in PACKERS:
        for path in source.paths():
            packed = folder / f"{path.relative_to(source.folder)}.{kind}"
            packed.parent.mkdir(exist_ok=True)
            packed.write_bytes(subprocess.check_output([PACKERS[kind], "-c", path]))
    elif kind == "tar":
        with tarfile.open(folder / "all.tar", "w", format=tarfile.GNU_FORMAT) as tar:
            for path in source.paths():
                tar.add(path, f"./{path.name}")
    else:
        for path in source.paths():
            with zipfile.ZipFile(folder / f"{path.stem}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(path.stem, gzip.decompress(path.read_bytes()))
    return source.text_bytes, source.lines


@cache
def sample(layout: str) -> bytes:
    """Changes when a layout's writer does, so that only its inputs are generated again."""
    with tempfile.TemporaryDirectory() as folder:
        generate(Recipe(layout, "sample", count=40), Path(folder))
        return Path(folder, "sample").read_bytes()


def scaled(recipe: Recipe, scale: float) -> Recipe:
    if recipe.grows is None:
        return recipe
    if recipe.grows == "count":
        return replace(recipe, count=math.ceil(recipe.count * scale))
    return replace(recipe, stations=math.ceil(recipe.stations * scale))


def scale_folder(scale: float) -> Path:
    return CACHE / f"scale-{scale:g}"


def provide(name: str, scale: float) -> Input:
    """Generates the input unless the cache has it."""
    entry = RECIPES[name]
    folder = scale_folder(scale) / "inputs" / name
    if isinstance(entry, Derived):
        source = provide(entry.of, scale)
        recipe, unpacked = source.recipe, source.folder if entry.kind in ("tar", "zip") else folder
    else:
        recipe, unpacked = scaled(entry, scale), folder
    fingerprint = hashlib.sha256(repr(recipe).encode() + sample(recipe.layout)).hexdigest()[:16]

    # Written last, so an interrupted input is generated again.
    stamp = folder.with_name(f"{name}.json")
    figures = json.loads(stamp.read_text()) if stamp.exists() and folder.exists() else {}
    if figures.get("fingerprint") != fingerprint:
        print(f"Generating {folder}\n", end="", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        text_bytes, lines = (
            derive(entry.kind, source, folder)
            if isinstance(entry, Derived)
            else generate(recipe, folder)
        )
        sizes = [path.stat().st_size for path in files_under(folder)]
        figures = {
            "fingerprint": fingerprint,
            "files": len(sizes),
            "disk_bytes": sum(sizes),
            "text_bytes": text_bytes,
            "lines": lines,
        }
        os.sync()  # or the write-back would disturb the timings
        stamp.write_text(json.dumps(figures))
    return Input(name, folder, unpacked, recipe, **figures)


def provide_all(names: set[str], scale: float) -> dict[str, Input]:
    entries = {name: entry for name, entry in RECIPES.items() if name in names}
    loose = {entry.of if isinstance(entry, Derived) else name for name, entry in entries.items()}
    # Many inputs are one file, which only one core can write.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda name: provide(name, scale), sorted(loose)))
    return {name: provide(name, scale) for name in entries}
