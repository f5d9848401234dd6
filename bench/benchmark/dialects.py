"""The SQL in which the three engines that have no reader for these formats differ."""

from dataclasses import dataclass

from .inputs import Input


@dataclass(frozen=True)
class Dialect:
    """Each string is a pattern for str.format, with the fastest form found that is right."""

    integer: str  # from text with a sign and leading zeros
    padded_integer: str  # from text with leading blanks
    decimal: str  # the same, with a decimal point
    date: str  # from YYYYMMDD
    minute: str  # a time, from YYYYMMDDHHMM
    month_first_date: str  # from M/D/YYYY
    first_word: str
    words: str  # a row for each word of a line
    quotient: str
    seconds: str  # from the first time to the second
    types: dict[str, str]
    casts: dict[str, str]  # to the types of a loaded table; none leaves a value as it is

    def lines(self, data: Input) -> str:
        """A FROM item with a row for each line, in the column l."""
        raise NotImplementedError

    def csv(self, data: Input, columns: dict[str, str], separator: str, header: bool) -> str:
        """A FROM item. Columns map to keys of types, and those mapped to '' are never used."""
        raise NotImplementedError

    def cast(self, sql: str, kind: str) -> str:
        return self.casts.get(kind, self.casts.get(kind.rstrip("?"), "{}")).format(sql)

    def declare(self, columns: dict[str, str], pattern: str) -> str:
        return ", ".join(
            pattern.format(name, self.types[kind or "text"]) for name, kind in columns.items()
        )


class ClickHouse(Dialect):
    def file(self, data: Input, *arguments: str) -> str:
        return f"file('{data.glob()}', {', '.join(arguments)})"

    def lines(self, data: Input) -> str:
        return self.file(data, "LineAsString", "'l String'")

    def csv(self, data: Input, columns: dict[str, str], separator: str, header: bool) -> str:
        used = {name: kind for name, kind in columns.items() if kind or not header}
        structure = self.declare(used, "`{}` {}").replace("'", "''")
        return self.file(data, "CSVWithNames" if header else "CSV", f"'{structure}'")


class DuckDB(Dialect):
    def lines(self, data: Input) -> str:
        return self.read(data, {"l": "text"}, "delim = chr(1), header = false, quote = ''")

    def csv(self, data: Input, columns: dict[str, str], separator: str, header: bool) -> str:
        quote = '"' if header and separator == "," else ""
        options = f"delim = '{separator}', header = {header}, quote = '{quote}'"
        return self.read(data, columns, options)

    def read(self, data: Input, columns: dict[str, str], options: str) -> str:
        declared = self.declare(columns, "'{}': '{}'")
        return (
            f"read_csv('{data.glob()}', columns = {{{declared}}}, {options}, escape = '', "
            "auto_detect = false)"
        )


class FileFdw(Dialect):
    """Its FROM items are what follows the name in CREATE FOREIGN TABLE."""

    def lines(self, data: Input) -> str:
        return self.table(data, {"l": "text"}, r"format 'text', delimiter E'\x01'")

    def csv(self, data: Input, columns: dict[str, str], separator: str, header: bool) -> str:
        options = f"format 'csv', delimiter '{separator}', header '{header}'"
        return self.table(data, columns, options)

    def table(self, data: Input, columns: dict[str, str], options: str) -> str:
        if data.recipe.path.endswith(".gz"):
            source = f"program 'find \"{data.folder}\" -type f -exec cat {{}} + | gzip -d'"
        else:
            (path,) = data.paths()
            source = f"filename '{path}'"
        declared = self.declare(columns, '"{}" {}')
        return f"({declared}) SERVER files OPTIONS ({source}, {options})"


CLICKHOUSE = ClickHouse(
    integer="toInt32({})",
    padded_integer="toInt32(trimLeft({}))",
    decimal="toFloat64(trimLeft({}))",
    date="YYYYMMDDToDate(toUInt32({}))",
    minute="YYYYMMDDhhmmssToDateTime(toUInt64({}) * 100, 'UTC')",
    month_first_date="toDate(parseDateTimeBestEffortUS({}))",
    first_word="substringIndex({}, ' ', 1)",
    words="arrayJoin(splitByWhitespace({}))",
    quotient="intDiv({}, {})",
    seconds="({1} - {0})",
    types={
        "text": "String",
        "int": "Int32",
        "float": "Float64",
        "float?": "Nullable(Float64)",
        "date": "Date",
        "time": "DateTime('UTC')",
    },
    casts={
        "small": "toInt16({})",
        "int": "toInt32({})",
        "bool": "toBool({})",
        "label": "toLowCardinality({})",
        "label?": "toLowCardinality(nullIf({}, ''))",
        # It cuts digits off where the others round.
        "tenths": "toDecimal32(({}) * 1.000000001, 1)",
        "hundredths": "toDecimal32(({}) * 1.000000001, 2)",
        "thousandths": "toDecimal32(({}) * 1.000000001, 3)",
    },
)
DUCKDB = DuckDB(
    integer="{}::int",
    padded_integer="{}::int",
    decimal="{}::double",
    date="strptime({}::text, '%Y%m%d')::date",
    minute="strptime({}, '%Y%m%d%H%M')",
    month_first_date="strptime({}, '%m/%d/%Y')::date",
    first_word="split_part({}, ' ', 1)",
    words="unnest(string_split({}, ' '))",
    quotient="({} // {})",
    seconds="date_diff('second', {}, {})",
    types={
        "text": "varchar",
        "int": "int",
        "float": "double",
        "float?": "double",
        "date": "date",
        "time": "timestamp",
    },
    casts={
        "small": "({})::smallint",
        "int": "({})::int",
        "tenths": "({})::decimal(9, 1)",
        "hundredths": "({})::decimal(9, 2)",
        "thousandths": "({})::decimal(9, 3)",
    },
)
FILE_FDW = FileFdw(
    integer="{}::int",
    padded_integer="{}::int",
    decimal="{}::numeric",
    date="{}::date",
    minute="to_timestamp({}, 'YYYYMMDDHH24MI')",
    month_first_date="to_date({}, 'MM/DD/YYYY')",
    first_word="split_part({}, ' ', 1)",
    words="unnest(string_to_array({}, ' '))",
    quotient="({} / {})",
    seconds="date_part('epoch', {1} - {0})::int",
    types={
        "text": "text",
        "int": "int",
        "float": "float8",
        "float?": "float8",
        "date": "date",
        "time": "timestamp",
    },
    casts={},
)
