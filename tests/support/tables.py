"""Reading tables through a job, and comparing them with pyarrow's."""

import json

import pyarrow
import pyarrow.parquet


def write_parquet(site, name, table, **options):
    path = site.write(name, "")
    pyarrow.parquet.write_table(pyarrow.table(table), path, **options)
    return path


def json_rows(site, *steps, **input):
    """The rows that a job gives. With no steps it copies its input."""
    output = {"format": "Json", "ifExists": "Replace"}
    site.job(*steps or [{}], input={"format": "Parquet", **input}, output=output).run()
    return [json.loads(line) for line in site.lines()]


def copied_table(site, *steps, **input):
    """The Parquet input, after a job has copied it or passed it through `steps`."""
    output = {"format": "Parquet", "ifExists": "Replace"}
    site.job(*steps or [{}], input={"format": "Parquet", **input}, output=output).run()
    return pyarrow.concat_tables(pyarrow.parquet.ParquetFile(path).read() for path in sorted(site.out.glob("part-*")))


def assert_same_values(found, expected):
    """Types may differ in how they are held. `repr` lets NaN equal NaN, and tells 0.0 from -0.0."""
    assert found.column_names == expected.column_names
    for name in expected.column_names:
        assert repr(found[name].to_pylist()) == repr(expected[name].to_pylist()), name
