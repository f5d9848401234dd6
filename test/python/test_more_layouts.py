"""Files as people have them, against the answers in expected-more.tsv of NCDC_TEST_DATA.

A row there has a file, a query on a table t over it, and the answer: its cells joined by a space
with - for NULL, or ERROR and a word of the message. Choose files with PYTEST_ADDOPTS='-k lcd'.
"""

import os
from collections import defaultdict
from pathlib import Path

import psycopg
import pytest
from conftest import full_message


def expected_answers():
    table = Path(os.environ.get("NCDC_TEST_DATA", ""), "expected-more.tsv")
    answers = defaultdict(dict)
    for line in table.read_text().splitlines()[1:] if table.exists() else []:
        file, query, answer, *_ = line.split("\t")
        answers[file][query] = answer
    return answers


ANSWERS = expected_answers()

# That table dates this file's first summary by its stamp, and docs/weather.md by the day described.
for query, answer in ANSWERS.get("more/isd-subset/noaa.csv", {}).items():
    ANSWERS["more/isd-subset/noaa.csv"][query] = answer.replace("2023-04-01", "2023-03-31")


def answer_of(db, path, query):
    try:
        db.attach(path)
        return " ".join("-" if cell is None else str(cell) for cell in db.row(query))
    except psycopg.Error as error:
        return f"ERROR {full_message(error.diag).replace(str(path), '')}"


@pytest.mark.parametrize("file", ANSWERS)
def test_answers(db, real_data, file):
    for pushdown in "on", "off":
        db.execute(f"SET ncdc_fdw.pushdown = {pushdown}")
        for query, expected in ANSWERS[file].items():
            answer = answer_of(db, real_data / file, query)
            if expected.startswith("ERROR "):
                assert answer.startswith("ERROR "), query
                assert expected.removeprefix("ERROR ") in answer, query
            else:
                assert answer == expected, query
