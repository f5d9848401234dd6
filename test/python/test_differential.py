"""Generated queries give the same rows by every route as on an ordinary table.

NCDC_TEST_SEEDS=N runs N seeds for each test in place of one.
"""

import os
from random import Random

import pytest
from datasets import FORMATS, YEARS, ZONES, copy_to_heap, stations_of, summarize, write_dataset
from plans import configure, foreign_scans, plan_nodes, text_rows
from psycopg.errors import NumericValueOutOfRange
from random_expressions import ExpressionGenerator
from random_queries import TIMES, Column, Generator
from samples import write

RANDOM_ROUTES = 3
FLOAT8 = 701

# The first value of each is the usual route. The schema "parted" has the partitioned table.
CHOICES = {
    "search_path": ["public", "parted"],
    "ncdc_fdw.pushdown": ["on", "on", "on", "off"],
    "ncdc_fdw.use_summaries": ["on", "off"],
    "ncdc_fdw.use_cache": ["on", "on", "off"],
    "ncdc_fdw.vector_instructions": ["on", "off"],
    "max_parallel_workers_per_gather": [0, 0, 2],
    "max_parallel_workers": [8, 8, 0],
    "parallel_leader_participation": ["on", "off"],
    "plan_cache_mode": ["force_custom_plan", "force_generic_plan"],
    "enable_partitionwise_aggregate": ["off", "on", "on"],
    "enable_hashagg": ["on", "on", "off"],
    "enable_hashjoin": ["on", "off"],
    "enable_material": ["on", "off"],
}
USUAL = {name: values[0] for name, values in CHOICES.items()}

# Some keep every value and some do not.
OTHER_TYPES = {
    "int4": ["int8", "numeric", "numeric(12, 2)", "float8"],
    "numeric": ["numeric(20, 8)", "numeric(12, 1)", "numeric(12, -1)", "int4", "float4", "float8"],
    "float8": ["float4", "numeric(9, 1)"],
    "text": ["varchar", "varchar(200)", 'text COLLATE "C"'],
    "date": ["timestamp", "text"],
    "timestamp": ["timestamp(0)", "date"],
    "timestamptz": ["timestamptz(0)"],
    "bool": ["text"],
}
BY_HASH = {"stations": "station", "words": "word"}
FAMILIES = {"int8": "int4", "float4": "float8", "varchar": "text"}


def make_partitioned(db, folder, format, options):
    """By year where rows have one. Otherwise by hash, where each partition sees all files."""
    if format in BY_HASH:
        key = f"HASH ({BY_HASH[format]})"
        partitions = [(f"FOR VALUES WITH (MODULUS 2, REMAINDER {n})", "") for n in range(2)]
    else:
        key = "RANGE (year)"
        partitions = [
            ("FOR VALUES FROM (MINVALUE) TO (2000)", "19*"),
            ("FOR VALUES FROM (2000) TO (2012)", "201[12]"),
            ("DEFAULT", ""),
        ]
    db.execute(f"CREATE SCHEMA parted; CREATE TABLE parted.t (LIKE t) PARTITION BY {key}")
    for number, (bounds, glob) in enumerate(partitions):
        name = f"parted.p{number}"
        settings = options | {"format": format, "path": folder / glob}
        listed = ", ".join(f"{option} '{value}'" for option, value in settings.items())
        db.execute(
            f"CREATE FOREIGN TABLE {name} PARTITION OF parted.t {bounds}"
            f" SERVER ncdc OPTIONS ({listed})"
        )


def column_types(db):
    return db.rows(
        "SELECT attname, typname FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid"
        " WHERE attrelid = 't'::regclass AND attnum > 0 AND typname <> 'jsonb' ORDER BY attnum"
    )


def change_types(db, random):
    for name, type in column_types(db):
        other = random.choice([type, *OTHER_TYPES.get(type, [])])
        db.execute(f"ALTER FOREIGN TABLE t ALTER {name} TYPE {other}")


def describe_columns(db):
    columns = []
    for name, type in column_types(db):
        value = f"{name}::timestamp" if type in TIMES else name
        query = f"SELECT DISTINCT {value}::text FROM heap.t WHERE {name} IS NOT NULL ORDER BY 1"
        columns.append(Column(name, FAMILIES.get(type, type), db.column(query)))
    return columns


def check_plan(db, query):
    configure(db, USUAL)
    text = query.with_constants()

    # PostgreSQL takes the min or max of a column that a condition fixes from the first row.
    takes_first_row = any(node["Node Type"] == "Limit" for node in plan_nodes(db, text))
    for scan in foreign_scans(db, text):
        assert "Filter" not in scan or "Pushed Aggregate" in scan or not query.pushes_filter, text
        assert "Pushed Aggregate" in scan or not query.pushes_aggregate or takes_first_row, text


def answer(db, query, route):
    """The rows as text, each with its floats apart."""
    configure(db, route)
    if route["plan_cache_mode"] == "force_custom_plan":
        cursor = db.execute(query.with_constants())
    else:
        db.execute(f"DEALLOCATE ALL; {query.prepare('generic')}")
        cursor = db.execute(query.execute("generic"))
    is_float = [column.type_code == FLOAT8 for column in cursor.description]
    rows = []
    for row in text_rows(cursor).elements():
        cells = [(float(v) if v and f else None, v) for v, f in zip(row, is_float, strict=True)]
        texts = [repr(text) for number, text in cells if number is None]
        rows.append((texts, [number for number, _ in cells if number is not None]))
    return sorted(rows, key=lambda row: (row[0], [round(number, 6) for number in row[1]]))


def same_rows(got, expected):
    """A float sum's last digits depend on the order of the rows."""
    return got == expected or got == [
        (texts, pytest.approx(floats, rel=1e-9, abs=1e-9)) for texts, floats in expected
    ]


def check_answers(db, query, random):
    """Returns whether the query has an answer."""
    zone = {"timezone": random.choice(ZONES)}
    try:
        expected = answer(db, query, USUAL | zone | {"search_path": "heap"})
    except NumericValueOutOfRange:  # PostgreSQL itself cannot compare a constant, or overflows
        return False
    unindexed = {"ncdc_fdw.use_summaries": "off"}
    routes = [{}, unindexed, unindexed | {"ncdc_fdw.use_cache": "off"}] + [
        {name: random.choice(values) for name, values in CHOICES.items()}
        for _ in range(RANDOM_ROUTES)
    ]
    for route in routes:
        unusual = zone | {name: value for name, value in route.items() if value != USUAL[name]}
        message = f"{query.with_constants()} {unusual}"
        try:
            assert same_rows(answer(db, query, USUAL | unusual), expected), message
        except NumericValueOutOfRange:
            # Only with the parameters' values can PostgreSQL drop what overflows.
            with pytest.raises(NumericValueOutOfRange):
                answer(db, query, USUAL | unusual | {"search_path": "heap"})
    return True


def cache(db, table):
    db.execute("SELECT ncdc.cache(%s, every => NULL), ncdc.refresh(%s)", (table, table))


def compare_routes(
    db, folder, format, random, count, *, retyped=False, queries=Generator, **options
):
    options["timezone"] = random.choice(ZONES)
    db.attach(folder, format, **options)
    if retyped:
        change_types(db, random)
    copy_to_heap(db, "t")
    assert db.value("SELECT count(*) FROM heap.t") > 100
    make_partitioned(db, folder, format, options)
    cache(db, "t")
    if format != "stations":
        summarize(db, "t")
    if format not in BY_HASH and not retyped:
        cache(db, "parted.p0")
        cache(db, "parted.p2")
        summarize(db, "parted.p1")
        summarize(db, "parted.p2")

    db.use_workers(0)
    db.execute("SET jit = off")
    generator = queries(random, describe_columns(db))
    for turn in range(count):
        # From here on, the index and the cache are partly out of date.
        if turn == count // 2 and len(files := sorted(folder.glob("*/*"))) > 2:
            for file in random.sample(files, len(files) // 3):
                file.touch()
        query = generator.next()
        if check_answers(db, query, random) and not retyped:
            check_plan(db, query)


@pytest.fixture(params=range(int(os.environ.get("NCDC_TEST_SEEDS", "1"))))
def random(request):
    return Random(request.node.name)


@pytest.mark.parametrize("format", FORMATS)
def test_many_small_files(db, folder, format, random):
    write_dataset(folder, format, random)
    compare_routes(db, folder, format, random, 60)


@pytest.mark.parametrize("format", ["isd", "gsod", "bike", "readings"])
def test_expression_trees(db, folder, format, random):
    write_dataset(folder, format, random)
    compare_routes(db, folder, format, random, 80, queries=ExpressionGenerator)


@pytest.mark.parametrize("format", ["isd", "gsod", "bike", "readings"])
def test_columns_of_other_types(db, folder, format, random):
    write_dataset(folder, format, random)
    compare_routes(db, folder, format, random, 50, retyped=True)


@pytest.mark.parametrize("format", ["isd", "gsod", "ghcn_daily", "bike", "readings"])
def test_spoiled_lines(db, folder, format, random):
    for year in YEARS:
        lines = list(FORMATS[format](random, stations_of(format)[0], year))
        for place in random.sample(range(5, len(lines)), len(lines) // 5):
            line, at = lines[place], random.randrange(len(lines[place]) - 1)
            lines[place] = line[:at] + random.choice(["\n", *["x" + line[at + 1 :]] * 3])
        write(folder / str(year) / "spoiled", *lines)
    compare_routes(db, folder, format, random, 40, on_error="ignore")


@pytest.mark.parametrize("format", ["isd", "bike"])
def test_blocks_of_a_large_file(db, folder, format, random):
    parts = ["".join(FORMATS[format](random, stations_of(format)[0], year)) for year in YEARS]
    write(folder / "1919" / "early", *(part * 60 for part in parts[:2]))
    write(folder / "2011" / "late", *(part * 60 for part in parts[2:]))
    compare_routes(db, folder, format, random, 12)

    configure(db, USUAL | {"ncdc_fdw.use_cache": "off"})
    (scan,) = foreign_scans(db, "SELECT * FROM t WHERE year = 2018", analyze=True)
    assert scan["Blocks Skipped"] > 0
