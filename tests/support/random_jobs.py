"""Makes a random job on tables one step at a time, and has DuckDB compute each step's rows."""

import dataclasses
import itertools

import duckdb
import pyarrow

from support import random_tables as tables
from support.random_tables import BOOLEAN, DECIMAL, DOT, FLOAT, INTEGER, JSON_TYPES, NUMBERS, ROUNDED, TEXT, TYPES

# A join with more pairs than this becomes a semi or an anti join, to keep the test quick.
MOST_PAIRS = 30_000


@dataclasses.dataclass
class Rows:
    """A table in DuckDB. Its extra column `place` has the rows' order, which the job promises if `is_ordered`."""

    table: str
    columns: dict
    is_ordered: bool

    def exact(self):
        return [name for name, type in self.columns.items() if type.is_exact]


def literal(value):
    text = tables.as_text(value)
    return text if isinstance(value, int | float) or hasattr(value, "as_tuple") else "'" + text.replace("'", "''") + "'"


class RandomJob:
    def __init__(self, rng, site):
        self.rng = rng
        self.site = site
        self.db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        self.numbers = itertools.count()
        self.steps = []
        self.input, rows = self.new_input()
        count = rng.choice([1, 1, 2, 2, 3, 4])
        for position in range(count):
            rows = self.add_steps(rows, is_last=position == count - 1)
        self.result = rows

    def expected(self):
        names = ", ".join(self.result.columns)
        return [list(row) for row in self.db.sql(f"select {names} from {self.result.table} order by place").fetchall()]

    def chance(self, probability):
        return self.rng.random() < probability

    def some(self, names, most):
        return self.rng.sample(list(names), min(len(names), self.rng.randint(1, most)))

    def name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def query(self, sql, columns, is_ordered=False):
        table = self.name("t")
        self.db.execute(f"create table {table} as {sql}")
        return Rows(table, columns, is_ordered)

    def count(self, source):
        return self.db.sql(f"select count(*) from {source}").fetchall()[0][0]

    # Inputs

    def new_input(self, keys=None):
        """Writes a table that has these keys among its columns."""
        rng = self.rng
        keys = keys or {}
        format = rng.choice(list(tables.FILE_MAKERS))
        count = 20_000 if self.chance(0.03) else rng.choice([0, 1, 10, *[50, 200, 200, 600] * 4])
        columns = dict(keys)
        for _ in range(rng.randint(1, 3) if keys else rng.randint(2, 6)):
            is_member = format != "Csv" and self.chance(0.1)
            columns[self.name("c") + (f"{DOT}id" if is_member else "")] = rng.choice(TYPES)
        arrays = {}
        for name, type in columns.items():
            values = tables.random_values(rng, type, count)
            if format == "Csv":
                values = [None if value == "" else value for value in values]
            arrays[name] = pyarrow.array(values, type.arrow)
        table = pyarrow.table(arrays)
        input = self.write_files(table, format)
        self.db.register("arrow", table.append_column("place", pyarrow.array(range(count), pyarrow.int64())))
        rows = self.query("from arrow", columns, is_ordered=True)
        if format == "Csv":
            input["types"] = {name: type.name for name, type in columns.items()}
        elif format == "Json":
            input["types"] = self.types_for_json(rows)
        if any(DOT in name for name in columns):
            input["columns"] = list(columns)
        return input, self.select(input, rows, keys)

    def write_files(self, table, format):
        url = self.name("in")
        cuts = sorted(self.rng.randint(0, len(table)) for _ in range(self.rng.choice([0, 0, 1, 3])))
        size = 0
        for number, (start, end) in enumerate(itertools.pairwise([0, *cuts, len(table)])):
            data = tables.FILE_MAKERS[format](self.rng, table.slice(start, end - start))
            size += self.site.write(f"{url}/{number}.{format.lower()}", data).stat().st_size
        return {"url": url, "format": format, "splitSize": str(100 + size // self.rng.choice([1, 2, 7]))}

    def types_for_json(self, rows):
        """Names the columns whose type JSON does not show."""
        types = {}
        for name, type in rows.columns.items():
            if type not in JSON_TYPES or not self.count(f"{rows.table} where {name} is not null"):
                types[name] = type.name
        return types

    def select(self, input, rows, keys=()):
        """May give an input `where` and `columns`."""
        columns = rows.columns
        if self.chance(0.3):
            input["columns"] = list(dict.fromkeys([*self.some(columns, 5), *keys]))
            columns = {name: columns[name] for name in input["columns"]}
        if rows.exact() and self.chance(0.4):
            # Of two conditions the milder is taken, or too many results would be empty.
            conditions = [self.condition(rows), self.condition(rows)]
            input["where"] = max(conditions, key=lambda text: self.count(f"{rows.table} where {text}"))
        sql = f"select {', '.join(columns)}, place from {rows.table} where {input.get('where', 'true')}"
        return self.query(sql, columns, rows.is_ordered)

    def condition(self, rows, depth=2):
        rng = self.rng
        if depth and self.chance(0.4):
            one, other = (self.condition(rows, depth - 1) for _ in range(2))
            return rng.choice([f"({one} and {other})", f"({one} or {other})", f"{one} or {other}", f"not ({one})"])
        name = rng.choice(rows.exact())
        type = rows.columns[name]
        constant_type = rng.choice(NUMBERS) if type.is_number else type
        # The number 3 would make a NaN, which has no literal.
        low, high = (
            literal(constant_type.make(n)) for n in sorted(rng.sample([-20, -4, -2, -1, 0, 1, 2, 4, 6, 20], 2))
        )
        negation = rng.choice(["", "not "])
        tests = [f"{operator} {rng.choice([low, high])}" for operator in ["=", "!=", "<>", "<", "<=", ">", ">="]]
        tests += [f"is {negation}null", f"{negation}in ({low}, {high})", f"not in ({low}, null)"]
        if type != BOOLEAN:
            tests.append(f"{negation}between {low} and {high}")
        if type == TEXT:
            tests += [f"{negation}like '{pattern}'" for pattern in ["a%", "%s%", "_", "__", "%e_", "%"]]
        return f"{name} {rng.choice(tests)}"

    # Steps

    def add_steps(self, rows, is_last):
        """Adds a step that reads `rows`, perhaps with others that lead up to it."""
        step = {}
        if self.steps:
            rows = self.rng.choice([self.read_on, self.read_on, self.read_selected, self.read_twice])(step, rows)
        if self.chance(0.15):
            rows = self.pass_through_command(step, rows)
        has_join = rows.exact() and self.chance(0.45)
        if has_join:
            rows = self.join(step, rows)
        if self.chance(0.4 if has_join else 0.9):
            rows = self.aggregate(step, rows, is_last) if self.chance(0.5) else self.arrange(step, rows)
        is_one_group = "groupBy" not in step and ("aggregate" in step or "limit" in step)
        if step.keys() & {"join", "groupBy", "orderBy"} and self.chance(0.5):
            step["partition"] = {"count": 1 if is_one_group else self.rng.choice([1, 2, 5])}
        self.steps.append(step)
        return rows

    def last_step(self):
        """An input that reads it."""
        return {"step": self.steps[-1].setdefault("name", self.name("s"))}

    def add_step_before(self, step, **fields):
        """Adds a step that reads what `step` would have read."""
        if "from" in step:
            fields["from"] = step.pop("from")
        self.steps.append(fields)

    def read_on(self, step, rows):
        return rows

    def read_selected(self, step, rows):
        input = self.last_step()
        step["from"] = [input]
        return self.select(input, rows)

    def read_twice(self, step, rows):
        """Two branches from the last step meet again."""
        inputs = [self.last_step(), self.last_step()]
        one, other = (self.select(input, rows, rows.columns) for input in inputs)
        self.steps.append({"from": [inputs[0]]})
        step["from"] = [self.last_step(), inputs[1]]
        return self.query(f"from {one.table} union all by name from {other.table}", rows.columns)

    def pass_through_command(self, step, rows):
        types = self.types_for_json(rows)
        if not types:
            step["map"] = {"command": ["cat"]}
            # A command gets a plain CSV input's own lines.
            if not self.steps:
                self.input.setdefault("columns", list(rows.columns))
            return rows
        self.add_step_before(step, map={"command": ["cat"]})
        step["from"] = [{**self.last_step(), "types": types}]
        return rows

    def join(self, step, left):
        pairs = {}
        keys = {}
        for name in self.some(left.exact(), self.rng.choice([1, 1, 2])):
            type = left.columns[name]
            pairs[name] = name if DOT not in name and self.chance(0.5) else self.name("k")
            keys[pairs[name]] = self.rng.choice(NUMBERS) if type.is_number and self.chance(0.3) else type
        input, right = self.new_input(keys)
        if self.steps and self.chance(0.5):
            step.setdefault("from", [self.last_step()])
            branch = {"from": [input]}
            right = self.aggregate(branch, right, keys=keys) if self.chance(0.5) else self.arrange(branch, right)
            self.steps.append(branch)
            input = self.last_step()
        on = " and ".join(f"l.{one} = r.{other}" for one, other in pairs.items())
        kinds = ["Inner", "Inner", "Left", "Left", "Full", "Full", "Semi", "Anti"]
        if self.count(f"(from {left.table} l join {right.table} r on {on} limit {MOST_PAIRS})") == MOST_PAIRS:
            kinds = ["Semi", "Anti"]
        kind = self.rng.choice(kinds)
        using = [one if one == other else f"{one} = {other}" for one, other in pairs.items()]
        step["join"] = {"with": input, "using": using, "kind": kind}

        columns = dict(left.columns)
        values = {name: f"l.{name}" for name in columns}
        if kind == "Full":
            for one, other in pairs.items():
                values[one] = f"coalesce(l.{one}, r.{other})"
                if columns[one] != keys[other]:
                    columns[one] = FLOAT if FLOAT in (columns[one], keys[other]) else DECIMAL
        if kind not in ("Semi", "Anti"):
            for name in [name for name in right.columns if name not in keys]:
                columns[name] = right.columns[name]
                values[name] = f"r.{name}"
        selected = ", ".join(f"{value} as {name}" for name, value in values.items())
        return self.query(
            f"select {selected}, 0 as place from {left.table} l {kind} join {right.table} r on {on}", columns
        )

    def order(self, step, rows):
        """Gives a step an order that leaves no choice, and returns it as SQL."""
        names = self.some(rows.exact(), 2) if self.chance(0.7) else []
        if not rows.is_ordered:
            names = list(dict.fromkeys([*names, *rows.exact(), *rows.columns]))
        entries = [name + self.rng.choice(["", " asc", " desc", " desc"]) for name in names]
        if entries:
            step["orderBy"] = entries
        return ", ".join([*(f"{entry} nulls last" for entry in entries), "place"])

    def arrange(self, step, rows):
        order = self.order(step, rows)
        groups = ""
        if rows.exact() and self.chance(0.4):
            step["groupBy"] = self.some(rows.exact(), 2)
            groups = "partition by " + ", ".join(step["groupBy"])
        sql = f"select * replace (row_number() over ({groups} order by {order}) as place) from {rows.table}"
        if groups or self.chance(0.4):
            step["limit"] = self.rng.choice([1, 1, 3, 40])
            sql = f"from ({sql}) where place <= {step['limit']}"
        return self.query(sql, rows.columns, is_ordered=not groups)

    def aggregate(self, step, rows, is_last=False, keys=()):
        rng = self.rng
        groups = list(keys) or (self.some(rows.exact(), 3) if self.chance(0.8) else [])
        if groups:
            step["groupBy"] = groups
        order = self.order(step, rows) if self.chance(0.4) else None
        columns = {name: rows.columns[name] for name in groups}
        values = list(groups)
        step["aggregate"] = []
        for position in range(rng.randint(1, 5)):
            column = rng.choice(list(rows.columns))
            choices = functions_of(column, rows.columns[column], rng.choice([0, 0.25, 0.5, 0.95, 1]))
            if order:
                in_order = ordered_functions_of(column, rows.columns[column], order, with_lists=is_last)
                # An order is refused unless some aggregate follows it.
                choices = in_order if position == 0 else choices + in_order
            call, sql, type = rng.choice(choices)
            name = self.name("a")
            step["aggregate"].append(f"{call} as {name}")
            values.append(f"{sql} as {name}")
            columns[name] = type
        sql = f"select {', '.join(values)}, 0 as place from {rows.table} group by ({', '.join(groups)})"
        return self.query(sql, columns)


def functions_of(column, type, fraction):
    """Each aggregate as a job writes it, as SQL, and its type."""
    types = {"count(*)": INTEGER, f"count({column})": INTEGER, f"min({column})": type, f"max({column})": type}
    if type.is_exact:
        types[f"count(distinct {column})"] = INTEGER
    if type.is_number:
        types[f"sum({column})"] = ROUNDED if type == FLOAT else type
        types[f"mean({column})"] = ROUNDED
    functions = [(call, call, result) for call, result in types.items()]
    if type.is_number:
        functions.append((f"quantile({column}, {fraction})", f"quantile_cont({column}::double, {fraction})", ROUNDED))
    return functions


def ordered_functions_of(column, type, order, with_lists):
    rest = f"({column} order by {order}) filter ({column} is not null)"
    functions = [(f"first({column})", f"first{rest}", type), (f"last({column})", f"last{rest}", type)]
    if with_lists:
        functions.append((f"collect({column})", f"list{rest}", tables.list_of(type)))
    return functions
