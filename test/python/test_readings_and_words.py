"""The two plain-text formats."""

import random
from collections import Counter

import pytest
from samples import write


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
