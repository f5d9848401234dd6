"""More groups than fit in memory spill to disk, and each still comes out once and whole."""

from collections import Counter
from random import Random

import pytest
from plans import foreign_scans
from samples import write

KEYS = 700_000


@pytest.fixture(scope="module")
def words():
    """Short keys are stored in the hash table itself, and long ones beside it."""
    random = Random(1)
    keys = [f"{'a-word-of-some-length-' if key % 3 == 0 else ''}{key:x}" for key in range(KEYS)]
    words = keys + random.choices(keys, k=KEYS // 2)
    random.shuffle(words)
    return words


@pytest.mark.parametrize("workers", [0, 2])
def test_spilled_groups_are_merged(db, folder, words, workers):
    for part in range(4):
        write(folder / f"{part}.txt", "\n".join(words[part::4]))
    db.attach(folder, "words")
    db.use_workers(workers)
    db.execute("SET work_mem = '64kB'")
    counts = Counter(words)

    query = "SELECT word, count(*) FROM t GROUP BY word"
    (scan,) = foreign_scans(db, query, analyze=True)
    assert "Pushed Aggregate" in scan
    assert scan["Temp Written Blocks"] > 0

    rows = db.rows(query)
    assert len(rows) == KEYS
    assert dict(rows) == counts
    assert db.value("SELECT count(*) FROM (SELECT DISTINCT word FROM t) AS each") == KEYS
    by_start = db.rows("SELECT left(word, 2), count(*) FROM t GROUP BY 1")
    assert sorted(by_start) == sorted(Counter(word[:2] for word in words).items())
