"""Reading plans, and results as the text that the server sent."""

from collections import Counter


def nodes(node):
    yield node
    for child in node.get("Plans", []):
        yield from nodes(child)


def plan_nodes(db, query, analyze=False):
    explain = f"EXPLAIN (FORMAT JSON, ANALYZE {analyze}, BUFFERS {analyze})"
    return list(nodes(db.value(f"{explain} {query}")[0]["Plan"]))


def foreign_scans(db, query, analyze=False):
    return [node for node in plan_nodes(db, query, analyze) if node["Node Type"] == "Foreign Scan"]


def text_rows(cursor):
    """How often each row occurs. Text shows what equality hides, such as a number's scale."""
    result = cursor.pgresult
    return Counter(
        tuple(result.get_value(row, column) for column in range(result.nfields))
        for row in range(result.ntuples)
    )


def configure(db, settings):
    db.execute("; ".join(f"SET {name} = '{value}'" for name, value in settings.items()))
