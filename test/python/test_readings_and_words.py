"""The two plain-text formats."""

import random
from collections import Counter
from datetime import date
from decimal import Decimal

import pytest
from samples import write


def test_a_day_that_the_calendar_lacks_still_groups(db, folder):
    db.attach(write(folder / "a", "20150431 8.5\n20150430 -2.25\n20150431 11\n20150430 -4.75\n"))
    assert db.rows(
        "SELECT day, date, max(temp_c), avg(temp_c) FROM t GROUP BY 1, 2 ORDER BY 1"
    ) == [
        ("2015-04-30", date(2015, 4, 30), Decimal("-2.25"), Decimal("-3.5")),
        ("2015-04-31", None, 11, Decimal("9.75")),
    ]


def test_temperatures_are_shown_without_trailing_zeros(db, folder):
    cells = {"7.50": "7.5", "20": "20", "-0.0": "0", "+1.234567": "1.234567", "-.5": "-0.5"}
    db.attach(write(folder / "a", *(f"20150430 {cell}\n" for cell in cells)))
    assert db.column("SELECT temp_c::text FROM t") == list(cells.values())


@pytest.mark.parametrize(
    "content",
    [
        "20150430 8.5",
        "  20150430 \t 8.5  \r\n",
        "20150430\t8.5\n",
        "20150430,8.5\n",
        "20150430, 8.5\n",
        "20150430 8,5\n",
        "20150430;8,5\n",
        "date temp\n2015-04-30 8.5\n",
        "Garden\n\nTemperature;Day\n8,5;30.04.2015\n",
    ],
)
def test_spellings_of_a_reading(db, folder, content):
    db.attach(write(folder / "a", content))
    assert db.rows("SELECT day, year, month, temp_c FROM t") == [
        ("2015-04-30", 2015, 4, Decimal("8.5"))
    ]


def test_readings_with_an_ambiguous_date(db, folder):
    path = write(folder / "a", "03/04/2015 8.5\n")
    db.attach(path)
    assert "date_order" in db.error("SELECT day FROM t")[1]
    db.attach(path, date_order="dmy")
    assert db.value("SELECT day FROM t") == "2015-04-03"


@pytest.mark.parametrize(
    "line", ["20151330 1", "20150432 1", "20150430 warm", "20150430", "20150430 1 2"]
)
def test_a_bad_reading(db, folder, line):
    db.attach(write(folder / "a", f"20150430 8.5\n{line}\n"))
    assert "line 2" in db.error("SELECT * FROM t")[1]


def test_only_ascii_white_space_parts_words(db, folder):
    db.attach(write(folder / "a", '\ufeffa\tB,\r\n"c"\vNULL\f""\x01  é\xa0f'), "words")
    assert db.column("SELECT word FROM t") == ["a", "B,", '"c"', "NULL", '""\x01', "é\xa0f"]


def test_words_that_look_like_readings(db, folder):
    write(folder / "a", "20150430 8.5\nwas mild\n")
    write(folder / "b", "so mild\n")
    db.attach(folder, "words")
    assert db.value("SELECT count(*) FROM t") == 6


def test_words_are_never_guessed(db, folder):
    write(folder / "a", "plain prose\n")
    _, message = db.error("SELECT ncdc.attach('t', %s)", [str(folder)])
    assert "isd, gsod" in message
    assert "words" in message


@pytest.mark.parametrize("workers", [0, 2])
def test_words_across_blocks(db, folder, workers):
    chance = random.Random(1)
    words = ["ü" * chance.randrange(1, 90) for _ in range(20000)] + ["x" * 700000, "end"]
    db.use_workers(workers)
    db.attach(write(folder / "a", " ".join(words)), "words")
    assert dict(db.rows("SELECT word, count(*) FROM t GROUP BY word")) == Counter(words)
