"""Seeded queries of typed expression trees, with every kind of aggregate."""

from datasets import ZONES
from random_queries import OPERATORS, UNITS, Generator

PATTERNS = ["YYYY", "YYYY-MM", "Dy", "HH24:MI", "Dy HH24", "IYYY-IW", "FMMonth DD", "HH12 AM TZ"]
PARTS = ["minute", "hour", "isodow", "day", "doy", "month", "year"]


class ExpressionGenerator(Generator):
    """Each method named for a type returns an expression of that type."""

    def column_of(self, *types):
        names = [column.name for column in self.columns if column.type in types]
        return self.pick(*names) if names else None

    def of(self, kind, depth):
        return f"({getattr(self, kind)(depth - 1)})"

    def build(self, kind, depth, leaves, forms):
        """A form names the types of its parts in braces."""
        if depth <= 0 or self.chance(0.2):
            return self.pick(*filter(None, leaves))
        own = f"{{{kind}}}"
        forms = [
            *forms,
            f"CASE WHEN {{boolean}} THEN {own} ELSE {own} END",
            f"CASE {{integer}} % 3 WHEN 0 THEN {own} WHEN 1 THEN {own} END",
            f"{self.pick('coalesce', 'nullif')}({own}, {own})",
        ]
        first, *rest = self.pick(*forms).split("{")
        for part in rest:
            name, after = part.split("}")
            first += self.of(name, depth) + after
        return first

    def integer(self, depth):
        constant = self.parameter("int4", self.pick("0", "1", "-3", "7", "60", None))
        forms = [f"{{integer}} {sign} {{integer}}" for sign in "+-*"] + [
            "{integer} / 7",
            "{integer} % nullif({integer}, 0)",
            f"{self.pick('greatest', 'least')}({{integer}}, {{integer}})",
            "{boolean}::int",
            "length({text})",
            "{numeric}::int",
            "{time}::date - {time}::date",
        ]
        return self.build("integer", depth, [*[self.column_of("int4")] * 3, constant], forms)

    def numeric(self, depth):
        constant = self.parameter("numeric", self.pick("0", "1.8", "-0.05", "18.00", "1e22"))
        forms = [f"{{numeric}} {sign} {{numeric}}" for sign in "+-*"] + [
            "{numeric} / 60.0",
            "{numeric} / nullif({numeric}, 0)",
            "{numeric} % 2.5",
            "{integer}::numeric",
            f"{self.pick('floor', 'ceil', 'round', 'abs', '-')}({{numeric}})",
            f"round({{numeric}}, {self.pick(-1, 1, 3)})",
            "greatest({numeric}, 0)",
            f"extract({self.pick(*PARTS, 'epoch')} FROM {{time}})",
            "extract(epoch FROM {time}::timestamp - {time}::timestamp)",
        ]
        leaves = [*[self.column_of("numeric")] * 3, constant, f"{self.integer(0)}::numeric"]
        return self.build("numeric", depth, leaves, forms)

    def float(self, depth):
        forms = [f"{{float}} {sign} {{float}}" for sign in "+-*"] + [
            "{float} / 8",
            "sqrt(abs({float}))",
            f"date_part('{self.pick(*PARTS)}', {{time}})",
        ]
        leaves = [self.column_of("float8"), f"{self.column_of('int4', 'numeric')}::float8"]
        return self.build("float", depth, leaves, forms)

    def text(self, depth):
        constant = self.parameter("text", self.pick("", "a", "a rather long constant text", None))
        forms = [
            "lower({text})",
            "left({text}, 3)",
            "{text} || {text}",
            "{numeric}::text",
            f"to_char({{time}}, '{self.pick(*PATTERNS)}')",
            "{time}::time::text",
        ]
        return self.build("text", depth, [*[self.column_of("text")] * 3, constant], forms)

    def time(self, depth):
        """All are of the table's one type of timestamp, or dates cast to one."""
        column = self.column_of("timestamptz") or self.column_of("timestamp")
        if depth <= 0 or self.chance(0.3):
            return column or f"{self.column_of('date')}::timestamp"
        inner = self.of("time", depth)
        return self.pick(
            f"date_trunc('{self.pick(*UNITS)}', {inner})",
            f"date_bin('{self.pick('15 min', '7 hours', '2 days')}', {inner}, '1900-01-01 00:07')",
            f"{inner} {self.pick('+', '-')} interval '{self.pick('4 hours', '1 day', '1 month')}'",
            f"{inner} AT TIME ZONE '{self.pick(*ZONES)}'",
            f"{inner}::date::timestamp",
            f"CASE WHEN {self.of('boolean', depth)} THEN {inner} END",
        )

    def boolean(self, depth):
        kind = self.pick("integer", "numeric", "float", "text", "time")
        forms = [f"{{{kind}}} {self.pick(*OPERATORS)} {{{kind}}}"] * 4 + [
            f"{{boolean}} {self.pick('AND', 'OR')} {self.negation()}{{boolean}}",
            f"{{{kind}}} IS {self.negation()}NULL",
            f"{{{kind}}} IS DISTINCT FROM {{{kind}}}",
            "{boolean} IS NOT FALSE",
            f"{{integer}} {self.negation()}IN (0, 1, 7)",
            "{numeric} BETWEEN 0.5 AND 20",
            f"{{text}} {self.pick('ILIKE', 'NOT LIKE')} '%a%'",
            "{time}::time < '09:30'",
        ]
        return self.build("boolean", depth, [self.column_of("bool"), self.leaf()], forms)

    def expression(self, *kinds):
        return self.of(self.pick(*kinds), self.pick(1, 2, 2, 3, 4))

    def canonical(self, *kinds):
        """Of equal values, such as 1.0 and 1.00, it is not defined which one stands for all."""
        kind = self.pick(*kinds)
        tree = self.expression(kind)
        return {"numeric": f"round({tree}, 2)", "float": f"({tree} + 0)"}.get(kind, tree)

    def key(self):
        return self.canonical("integer", "numeric", "float", "text", "time", "boolean")

    def aggregate(self):
        exact = self.expression("integer", "numeric", "numeric")
        ordered = self.canonical("integer", "numeric", "float", "text", "time")
        order = f"WITHIN GROUP (ORDER BY {ordered}{self.pick('', ' DESC')})"
        fraction = self.pick("0.5", "0.9", "0", "ARRAY[0.25, 1]")
        number = self.of(self.pick("integer", "float"), 1)
        return self.pick(
            f"{self.pick('sum', 'avg', 'stddev', 'var_pop')}({exact})",
            f"{self.pick('sum', 'avg')}({exact})",
            f"{self.pick('sum', 'avg')}(DISTINCT {self.canonical('integer', 'numeric')})",
            f"{self.pick('sum', 'avg')}(abs({self.expression('float')}))",
            f"{self.pick('sum', 'avg')}({self.of('time', 1)} - {self.of('time', 1)})",
            f"{self.pick('min', 'max', 'count')}({ordered})",
            f"count(DISTINCT {self.key()})",
            f"{self.pick('bool_and', 'bool_or')}({self.expression('boolean')})",
            f"percentile_disc({fraction}) {order}",
            f"mode() {order}",
            f"percentile_cont({fraction}) WITHIN GROUP (ORDER BY {self.canonical('numeric')})",
            f"ncdc.median({self.expression('integer')})",
            f"{self.pick('var_samp', 'stddev_pop')}({number}::float8)",
            f"{self.pick('regr_sxx', 'regr_avgy', 'regr_count')}({number}, {self.of('float', 1)})",
        ) + self.pick("", "", "", f" FILTER (WHERE {self.expression('boolean')})")

    def aggregates(self):
        return ", ".join(self.several(self.aggregate, 1, 3))

    def where(self):
        return f"WHERE {self.expression('boolean')}" if self.chance(0.5) else ""

    def grouped(self):
        keys = self.several(self.key, 0, 2)
        places = ", ".join(str(place + 1) for place in range(len(keys)))
        group_by = self.pick("{}", "{}", "{}", "ROLLUP ({})", "CUBE ({})").format(places)
        source = self.pick("t", "t", "t", "(TABLE t UNION ALL TABLE t) AS t")
        shown = ", ".join([*keys, self.aggregates()])
        return f"SELECT {shown} FROM {source} {self.where()} {f'GROUP BY {group_by}' * bool(keys)}"

    def statements(self):
        return {self.grouped: 8, self.rows: 1, self.top_groups: 1, self.grouped_join: 2}

    def top_groups(self):
        return (
            f"SELECT sum({self.expression('integer')}), {self.key()} FROM t GROUP BY 2"
            f" ORDER BY 1{self.direction()} FETCH FIRST 3 ROWS WITH TIES"
        )
