"""A climatologist's queries on real files, against expected-climate.tsv of NCDC_TEST_DATA.

A row there has a file, a query on a table t over it or on its views and summary, the answer's cells
with - for NULL, and the tolerance of each. Choose rows with PYTEST_ADDOPTS='-k t_daily'.
"""

import os
import re
from pathlib import Path

import pytest


def expected_answers():
    table = Path(os.environ.get("NCDC_TEST_DATA", ""), "expected-climate.tsv")
    for line in table.read_text().splitlines()[1:] if table.exists() else []:
        file, query, answer, tolerance, *_ = line.split("\t")
        relation = re.search(r"FROM (t\w*)", query)[1]
        cells = [None if cell == "-" else float(cell) for cell in answer.split()]
        name = f"{relation if relation != 't' else 'reports'}-{Path(file).name}"
        yield pytest.param(file, relation, query, cells, float(tolerance), id=name)


@pytest.mark.parametrize(
    ("file", "relation", "query", "expected", "tolerance"), list(expected_answers())
)
def test_answer(db, real_data, file, relation, query, expected, tolerance):
    db.attach(real_data / file)
    if relation == "t_yearly":
        db.execute("SELECT ncdc.summarize('t', every => NULL)")
        db.execute("SELECT ncdc.refresh('t')")
    elif relation != "t":
        db.execute("SELECT ncdc.create_views('t')")
    for pushdown, workers in ("on", 0), ("on", 2), ("off", 0):
        db.execute(f"SET ncdc_fdw.pushdown = {pushdown}")
        db.use_workers(workers)
        answer = [None if cell is None else float(cell) for cell in db.row(query)]
        assert answer == pytest.approx(expected, abs=tolerance), (query, pushdown, workers)
