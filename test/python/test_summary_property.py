"""Files change at random. Queries always agree with a model, and so does each refresh."""

import gzip
import os
import random
from collections import Counter, defaultdict
from decimal import Decimal

import pytest
from samples import isd_line, tarred, write, zipped
from summarized import plain_answer, refresh, summarize

SEEDS = int(os.environ.get("NCDC_SUMMARY_SEEDS", "4"))
STEPS = 25
STATIONS = [f"70000{i}-99999" for i in range(4)]
YEARS = range(1998, 2003)


class Folder:
    """The files, and the reports in each as (station, year, month, tenths of a degree)."""

    def __init__(self, path, rng):
        self.path = path
        self.rng = rng
        self.files = {}
        self.made = 0

    def new_path(self):
        self.made += 1
        # Byte order and the order of a walk differ on these names.
        place = self.rng.choice(["", "a/", "a-b/", "a/b/", "a.b", "é/", "Z"])
        return self.path / f"{place}f{self.made}"

    def any_path(self):
        return self.rng.choice(sorted(self.files))

    def new_reports(self):
        rng = self.rng
        stations = rng.sample(STATIONS, rng.randint(1, 2))
        years = rng.sample(YEARS, rng.randint(1, 2))
        middle = rng.randint(-300, 300)
        reports = [
            (
                rng.choice(stations),
                rng.choice(years),
                rng.randint(1, 12),
                None if rng.random() < 0.1 else middle + rng.randint(-40, 40),
            )
            for _ in range(rng.choice([1, 5, 50, 50, 6000]))
        ]
        return sorted(reports, key=lambda report: report[1:3])

    def fill(self, path):
        self.files[path] = reports = self.new_reports()
        lines = [isd_line(f"{y}-{m:02}-01", t, station=s).encode() for s, y, m, t in reports]
        halves = {"one": b"".join(lines[::2]), "two": b"".join(lines[1::2])}
        text = b"".join(lines)
        forms = [text, text, gzip.compress(text, 1), zipped(halves), tarred(halves)]
        write(path, self.rng.choice(forms))

    def add(self):
        self.fill(self.new_path())

    def rewrite(self):
        path = self.any_path()
        before = path.stat()
        self.fill(path)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def move(self, old, new):
        new.parent.mkdir(parents=True, exist_ok=True)
        old.replace(new)
        self.files[new] = self.files.pop(old)

    def rename(self):
        self.move(self.any_path(), self.rng.choice([self.new_path(), self.any_path()]))

    def swap(self):
        one, other, spare = self.any_path(), self.any_path(), self.new_path()
        if one != other:
            self.move(one, spare)
            self.move(other, one)
            self.move(spare, other)

    def remove(self):
        if len(self.files) > 1:
            path = self.any_path()
            path.unlink()
            del self.files[path]

    def by_year(self, keeps=lambda station, year, tenths: True):
        groups = defaultdict(list)
        for reports in self.files.values():
            for station, year, _, tenths in reports:
                if keeps(station, year, tenths):
                    groups[year] += [] if tenths is None else [Decimal(tenths) / 10]
        return sorted(
            (year, max(temps, default=None), min(temps, default=None), len(temps))
            for year, temps in groups.items()
        )


def conditions(rng):
    station, year, degrees = rng.choice(STATIONS), rng.choice(YEARS), rng.randint(-30, 30)
    return {
        "true": lambda s, y, t: True,
        f"year = {year}": lambda s, y, t: y == year,
        f"temp_c > {degrees}": lambda s, y, t: t is not None and t > degrees * 10,
        f"station = '{station}' OR year < {year}": lambda s, y, t: s == station or y < year,
        f"temp_c IS NULL OR NOT (temp_c >= {degrees} AND station <> '{station}')": (
            lambda s, y, t: t is None or t < degrees * 10 or s == station
        ),
    }


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_changes(db, folder, seed):
    rng = random.Random(seed)
    model = Folder(folder, rng)
    for _ in range(4):
        model.add()
    db.attach(folder, "isd")
    db.use_workers(seed % 2 * 2)
    summarize(db, "group_by => '{month}'" if seed % 4 > 1 else "")
    summary = """SELECT year, max(max_temp_c), min(min_temp_c), sum(readings)
                 FROM t_yearly GROUP BY 1 ORDER BY 1"""
    last_refreshed = model.by_year()

    for step in range(STEPS):
        rng.choice([model.add, model.add, model.rewrite, model.rename, model.swap, model.remove])()
        if rng.random() < 0.5:
            refresh(db)
            last_refreshed = model.by_year()
        assert db.rows(summary) == last_refreshed, step

        for condition, keeps in conditions(rng).items():
            query = f"""SELECT year, max(temp_c), min(temp_c), count(temp_c)
                        FROM t WHERE {condition} GROUP BY 1 ORDER BY 1"""
            assert db.rows(query) == model.by_year(keeps), (step, condition)
        query = f"SELECT file, date, temp_c FROM t WHERE {rng.choice(list(conditions(rng))[1:])}"
        assert Counter(db.rows(query)) == plain_answer(db, query), (step, query)
