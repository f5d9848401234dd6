"""An aggregate starts workers of its own, also where PostgreSQL would plan or launch none."""

from random import Random

import psycopg
import pytest
from datasets import copy_to_heap, write_dataset
from plans import foreign_scans, plan_nodes, text_rows

QUERY = "SELECT year, max(temp_c) AS highest FROM t GROUP BY year"


@pytest.fixture
def expected(db, folder):
    write_dataset(folder, "isd", Random(1))
    db.attach(folder)
    copy_to_heap(db, "t")
    db.use_workers(2)
    return sorted(db.rows(QUERY.replace("FROM t", "FROM heap.t")))


def through_cursor(db):
    with db.connection.transaction(), db.connection.cursor("years") as cursor:
        cursor.itersize = 2
        return list(cursor.execute(QUERY))


def through_insert(db):
    db.execute("CREATE TABLE kept (year integer, highest numeric)")
    return db.rows(f"INSERT INTO kept {QUERY} RETURNING *")


def through_row_limit(db):
    """SELECT INTO asks the executor for one row, as a driver's row limit does."""
    db.execute(
        f"""CREATE FUNCTION first_of(skipped integer, OUT y integer, OUT value numeric)
            LANGUAGE plpgsql AS 'BEGIN {QUERY} ORDER BY 1 OFFSET skipped INTO y, value; END'"""
    )
    return db.rows("SELECT first_of.* FROM generate_series(0, 4) AS skipped, first_of(skipped)")


def through_serializable(db):
    db.connection.isolation_level = psycopg.IsolationLevel.SERIALIZABLE
    with db.connection.transaction():
        return db.rows(QUERY)


@pytest.mark.parametrize(
    "route", [through_cursor, through_insert, through_row_limit, through_serializable]
)
def test_workers_are_launched(db, expected, route):
    plans = []
    db.connection.add_notice_handler(lambda notice: plans.append(notice.message_primary))
    db.execute("LOAD 'auto_explain'")
    db.execute("SET auto_explain.log_min_duration = 0; SET auto_explain.log_analyze = on")
    db.execute("SET auto_explain.log_level = notice; SET auto_explain.log_nested_statements = on")

    assert sorted(route(db)) == expected
    pushed = [plan for plan in plans if "Pushed Aggregate" in plan]
    assert pushed
    assert all("Workers Launched: 2" in plan for plan in pushed)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_workers_follow_the_setting(db, expected, count):
    db.use_workers(count)
    (scan,) = foreign_scans(db, QUERY, analyze=True)
    assert (scan.get("Workers Launched", 0), scan["Files Read"]) == (count, 15)


@pytest.mark.parametrize("leader", ["on", "off"])
def test_shared_scan_totals_its_files(db, expected, leader):
    db.execute(f"SET parallel_leader_participation = {leader}")
    gather, scan = plan_nodes(db, "SELECT * FROM t", analyze=True)
    assert (gather["Workers Launched"], scan["Files Read"]) == (2, 15)


def test_aggregate_inside_a_worker_starts_none(db, expected):
    db.execute(
        """CREATE FUNCTION highest(y integer) RETURNS numeric LANGUAGE plpgsql PARALLEL SAFE
           AS 'BEGIN RETURN (SELECT max(temp_c) FROM t WHERE year = y); END'"""
    )
    db.execute("CREATE TABLE years AS SELECT DISTINCT year FROM heap.t")
    query = "SELECT year, highest(year) FROM years"
    for leader in ("on", "off"):
        db.execute(f"SET parallel_leader_participation = {leader}")
        assert plan_nodes(db, query)[0]["Node Type"] == "Gather"
        assert sorted(db.rows(query)) == expected


def test_shared_scan_is_repeated_in_a_loop(db, expected):
    query = """SELECT * FROM (VALUES (1), (2), (3)) AS turns (n)
               LEFT JOIN (SELECT bit_or(year) AS bits FROM {}) AS s ON bits > n"""
    db.execute("SET enable_material = off")
    (gather,) = (n for n in plan_nodes(db, query.format("t"), True) if n["Node Type"] == "Gather")
    assert gather["Actual Loops"] == 3
    assert text_rows(db.execute(query.format("t"))) == text_rows(db.execute(query.format("heap.t")))
