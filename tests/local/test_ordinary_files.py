"""Files as Hadoop, Spark, spreadsheets and compressors write them."""

import bz2
import csv
import datetime
import decimal
import gzip
import io
import json
import lzma
import random
import struct
import tarfile
import zlib

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from support.jobs import WORD_COUNT, count_words, text

TEXT = b"red blue red\nblue red\n"


def select(key, value):
    return {"map": {"function": "select", "args": {"key": key, "value": value}}, "reduce": {"function": "sum"}}


def hadoop_blocks(codec):
    """Blocks of two chunks each."""

    def pack(data):
        packed = b""
        for start in range(0, len(data), 8000):
            block = data[start : start + 8000]
            packed += struct.pack(">I", len(block))
            for content in (block[: len(block) // 2], block[len(block) // 2 :]):
                chunk = pa.compress(content, codec, asbytes=True)
                packed += struct.pack(">I", len(chunk)) + chunk
        return packed

    return pack


def zstd_with_long_window(data):
    """One raw block, in a frame that asks for a window of 2 GiB as `zstd --long=31` does in a pipe."""
    return b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3]) + (len(data) << 3 | 1).to_bytes(3, "little") + data


SIGNED = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE),
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "long.zst": zstd_with_long_window,
    "lz4": lambda data: pa.compress(data, "lz4", asbytes=True),
}
CODECS = {**SIGNED, "deflate": zlib.compress, "snappy": hadoop_blocks("snappy"), "hadoop.lz4": hadoop_blocks("lz4_raw")}


def rows(site):
    return [json.loads(line) for line in site.lines()]


def test_every_codec_is_read_whole_joined_or_empty(site):
    data = text(1, 500)
    copies = 0
    for suffix, pack in CODECS.items():
        members = 1 if suffix == "lzma" else 2
        site.write(f"in/a.{suffix}", pack(data) * members)
        site.write(f"in/empty.{suffix}", b"")
        copies += members
    site.job(WORD_COUNT).run()
    assert sorted(site.lines()) == count_words(data * copies)


def test_a_file_that_is_cut_short_is_bad_in_every_codec(site):
    for suffix, pack in CODECS.items():
        for missing in (4, 200):
            site.write(f"in/{missing}.{suffix}", pack(text(1, 500))[:-missing])
    site.write("in/good", TEXT)
    site.job(WORD_COUNT, faults={"skipBadFiles": 100}, input={"splitSize": 2000}).run()
    assert sorted(site.lines()) == count_words(TEXT)


@pytest.mark.parametrize("settings", [{}, {"splitSize": 500}])
def test_compressed_or_utf16_text_needs_no_suffix(site, settings):
    data = text(2, 500)
    files = [pack(data) for pack in SIGNED.values()] + [data.decode().encode("utf-16")]
    for index, packed in enumerate(files):
        site.write(f"in/{index}", packed)
    site.job(WORD_COUNT, input=settings).run()
    assert sorted(site.lines()) == count_words(data * len(files))


def test_a_whole_file_keeps_bytes_that_only_look_compressed(site):
    record = gzip.compress(TEXT)
    site.write("in/a", record)
    site.job({}, input={"format": "Fixed", "recordBytes": len(record)}, output={"format": "Fixed"}).run()
    assert site.output() == record


def tar_gz():
    saved = io.BytesIO()
    with tarfile.open(fileobj=saved, mode="w:gz") as archive:
        member = tarfile.TarInfo("a.txt")
        member.size = len(TEXT)
        archive.addfile(member, io.BytesIO(TEXT))
    return saved.getvalue()


def table_file(write):
    saved = io.BytesIO()
    write(pa.table({"word": ["red"]}), saved)
    return saved.getvalue()


@pytest.mark.parametrize("format", ["Lines", "Csv"])
@pytest.mark.parametrize(
    "name, data, cause",
    [
        ("a.tar.gz", tar_gz(), "tar archive"),
        ("a", b"SEQ\x06\x19org.apache.hadoop.io.Text" + TEXT, "SequenceFile"),
        ("a", b"Obj\x01\x04\x14avro.codec\x08null" + TEXT, "Avro"),
        ("a", table_file(pyarrow.orc.write_table), "ORC"),
        ("a", table_file(pq.write_table), "format: Parquet"),
    ],
    ids=["tar", "sequence", "avro", "orc", "parquet"],
)
def test_a_container_is_refused_by_name(site, format, name, data, cause):
    site.write(f"in/{name}", data)
    assert cause in site.job(WORD_COUNT, input={"format": format}).failure()["message"]


def test_text_may_begin_like_a_container(site):
    texts = [b"ORCHID\n", b"SEQ\t1\n", b"Object\n", b"PAR1\n", b"BZh9\n"]
    for index, data in enumerate(texts):
        site.write(f"in/{index}", data)
    site.job({}).run()
    assert site.output() == b"".join(texts)


def test_partition_folders_are_read_and_unfinished_files_are_not(site):
    hidden = ["_temporary/0/_day=2/p", "_day=2/_work/p", "_day=2/.p.crc", ".day=2/p", "a.txt._COPYING_"]
    for name in ["old/p", "_day=2/p", *hidden]:
        site.write(f"in/{name}", "red\n")
    site.job(WORD_COUNT).run()
    assert site.lines() == [b"red\t2"]


@pytest.mark.parametrize("settings", [{}, {"splitSize": 5}])
def test_lines_end_with_cr_only_in_a_file_with_no_lf(site, settings):
    site.write("in/a", "a\t1\rb\t2\ra\t3\r")
    site.write("in/b", "c\rd\t5\n")
    site.job({"reduce": {"function": "sum"}}, input=settings).run()
    assert site.lines() == [b"a\t4", b"b\t2", b"c\rd\t5"]


@pytest.mark.parametrize("format, header", [("Lines", b""), ("Csv", b"k\tv\r")])
def test_a_file_with_no_lf_may_be_larger_than_a_record(site, format, header):
    site.write("in/a", header + (b"a" * 996 + b"\t1\r") * 10_000)
    site.job(select(1, 2), input={"format": format, "splitSize": "4Mi"}).run("--memory", "80Mi")
    assert site.lines() == [b"a" * 996 + b"\t10000"]


@pytest.mark.parametrize("split_size", [3, 30, 1000])
@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252", "utf-16be"])
def test_lines_take_skip_rows_comment_and_encoding(site, split_size, encoding):
    site.write("in/a", "Title\n\n// one\né\t1\n// two\n/\t2\né\t3\n// end".encode(encoding))
    settings = {"skipRows": 2, "comment": "//", "encoding": encoding, "splitSize": split_size}
    site.job({"reduce": {"function": "sum"}}, input=settings).run()
    assert site.output().decode() == "/\t2\né\t4\n"


READABLE = {
    "repeated header": ("\ufeffk,v\na,1\n\ufeffk,v\nk,v\na,2\n", {}, {"a": 3}),
    "no header": ("a,1\na,2\n", {"header": False}, {"a": 3}),
    "no quoting": ('k\tv\n"Open\t1\n12"\t4\n', {"quote": ""}, {'"Open': 1, '12"': 4}),
    "rows in quotes": ('v\tk\n1\t"a\nb\tc"\n', {"quote": '"'}, {"a\nb\tc": 1}),
    "another quote": ("k,v\n'it''s, \"so\"',1\n", {"quote": "'"}, {'it\'s, "so"': 1}),
    "escape": ('k,v\n"say \\"hi\\"",1\n"a\\\\",2\n', {"escape": "\\"}, {'say "hi"': 1, "a\\": 2}),
    "final backslash": ('k,v\n"C:\\",1\n', {}, {"C:\\": 1}),
    "utf-16": ("k,v\né,1\né,2\n".encode("utf-16"), {}, {"é": 3}),
    "windows-1252": ("k,v\né€,1\n".encode("cp1252"), {"encoding": "windows-1252"}, {"é€": 1}),
    "unused bytes": (b"k,v,caf\xe9\na,1,\xe9\na,2,\n", {}, {"a": 3}),
    "gzip": (gzip.compress(b"k,v\na,1\na,2\n"), {}, {"a": 3}),
    "semicolons": ('k;v;"x, y"\na,b;1;\na,b;2;\n', {}, {"a,b": 3}),
    "tabs": ("k\tv\na\t1\na\t2\n", {}, {"a": 3}),
    "sep line": ("sep=;\r\nk;v;x,y\r\na;1;\r\na;2;\r\n", {}, {"a": 3}),
    "cr": ("k,v\ra,1\ra,2\r", {}, {"a": 3}),
    "comments": ('# a, "b\n#\nk\tv\na\t1\n# c\n"b\n#"\t2\n', {"comment": "#"}, {"a": 1, "b\n#": 2}),
    "title": ('A "long\n\ntitle\nk,v\na,1\na,2\n', {"skipRows": 3}, {"a": 3}),
}


@pytest.mark.parametrize("split_size", [7, 1000])
@pytest.mark.parametrize("case", READABLE)
def test_csv_dialects_as_records_and_as_rows(site, case, split_size):
    saved, settings, sums = READABLE[case]
    site.write("in/a.csv", saved)
    key, value = ("1", "2") if "header" in settings else ("k", "v")
    settings = {"format": "Csv", "splitSize": split_size, **settings}

    # A key with a line break cannot be written as a line.
    if not any("\n" in name for name in sums):
        site.job(select(key, value), input=settings).run()
        assert site.lines() == sorted(f"{name}\t{total}".encode() for name, total in sums.items())

    table = {**settings, "columns": [key, value], "types": {value: "Integer"}}
    site.job({}, input=table, output={"format": "Json"}).run("--overwrite")
    found = dict.fromkeys(sums, 0)
    for row in rows(site):
        found[row[key]] += row[value]
    assert found == sums


@pytest.mark.parametrize(
    "saved, step, cure",
    [
        ("a,1\na,2\n", select(1, 2), "header: false"),
        ("a,b\na,c\n", {"groupBy": ["1"], "aggregate": ["count(*) as n"]}, "header: false"),
        ('k\tt\tv\na\t"Open\t1\nb\tx\t2\nc\t12"\t4\n', select("k", "v"), 'quote: ""'),
        ('k\tv\n"Open" day\t1\n', select("k", "v"), 'quote: ""'),
        ('k\tv\n"Open\t1\n', select("k", "v"), 'quote: ""'),
        ('k,v\n"say \\"hi\\"",1\n', select("k", "v"), "set escape"),
        ('k,v\n"12\\"",1\n', select("k", "v"), "set escape"),
        ('k,v\n"a\\",b",1\n', select("k", "v"), "set escape"),
        (b"k,v\n\xe9,1\n", select("k", "v"), "encoding"),
        ("K,V\na,1\n", select("k", "V"), 'did you mean "K"'),
        ("K,V\na,1\n", {"groupBy": ["k"], "aggregate": ["count(*) as n"]}, 'did you mean "K"'),
    ],
)
def test_a_csv_that_would_be_misread_names_its_cure(site, saved, step, cure):
    site.write("in/a.csv", saved)
    assert cure in site.job(step, input={"format": "Csv"}).failure()["message"]


def test_a_header_of_numbers_can_be_stated(site):
    site.write("in/a.csv", "city,2025\na,1\na,2\n")
    site.job(select(1, 2), input={"format": "Csv", "header": True}).run()
    assert site.lines() == [b"a\t3"]


@pytest.mark.parametrize(
    "field, value", [("quote", "''"), ("escape", ","), ("delimiter", '"'), ("comment", ""), ("encoding", "klingon")]
)
def test_a_dialect_that_cannot_be_is_refused(site, field, value):
    site.write("in/a.csv", "k\n")
    assert f"inputs[0].{field}" in site.job({}, input={"format": "Csv", field: value}).run(expect=2)["stderr"]


@pytest.mark.parametrize("pieces", [["a", "é,", '"'], ["a", '"', "\n", "1,x,y,z,w\n"]])
def test_typed_rows_reach_parquet_from_any_cut(site, pieces):
    rng = random.Random(1)
    expected = [
        {
            "id": index,
            "note": "".join(rng.choices(pieces, k=rng.randrange(9))),
            "name": rng.choice([None, "x"]),
            "price": rng.choice([None, decimal.Decimal(rng.randrange(-999, 999)) / 100]),
            "day": datetime.date(2026, 1, rng.randrange(1, 32)),
        }
        for index in range(20_000)
    ]
    saved = io.StringIO()
    writer = csv.DictWriter(saved, list(expected[0]))
    writer.writeheader()
    writer.writerows(expected)
    site.write("in/a.csv", saved.getvalue())
    site.write("in/b.csv", "day,id\n,-1\n")
    site.write("in/c.csv", "")
    types = {"id": "Integer", "name": "Text", "price": "Decimal(5,2)", "day": "Date"}
    site.job({}, input={"format": "Csv", "types": types, "splitSize": "100Ki"}, output={"format": "Parquet"}).run()
    found = [row for part in sorted(site.out.glob("part-*")) for row in pq.read_table(part).to_pylist()]
    assert found == [*expected, {**dict.fromkeys(expected[0]), "id": -1}]


@pytest.mark.parametrize("split_size, place", [(1000, "line 4"), (8, "offset 12")])
def test_a_value_that_does_not_fit_is_named_or_skipped(site, split_size, place):
    site.write("in/a.csv", "k,v\na,1\nb,2\nc,many\nd,\n")
    settings = {"format": "Csv", "types": {"v": "Integer"}, "splitSize": split_size}
    message = site.job({}, input=settings, output={"format": "Json"}).failure()["message"]
    assert all(part in message for part in ["a.csv", place, '"v"', '"many"'])
    site.job({}, input=settings, output={"format": "Json"}, faults={"skipBadRecords": 1}).run()
    assert rows(site) == [{"k": "a", "v": 1}, {"k": "b", "v": 2}, {"k": "d", "v": None}]


@pytest.mark.parametrize("data", ["v,w\n1,2\n,\n\n3,4\n \n", 'v\n1\n""\n\n3\n \n'])
def test_a_tables_row_of_nulls_is_kept_and_an_empty_line_is_not(site, data):
    site.write("in/a.csv", data)
    site.job({}, input={"format": "Csv", "types": {"v": "Integer"}}, output={"format": "Json"}).run()
    assert [row["v"] for row in rows(site)] == [1, None, 3]


def test_rows_are_the_same_while_one_is_skipped(site):
    site.write("in/a.csv", b"text,typed,n,unused\n,,,\xe9\nx,y,bad,\n7,8,9,\n")
    types = {"typed": "Text", "n": "Integer"}
    settings = {"format": "Csv", "columns": ["text", "typed", "n"], "types": types}
    site.job({}, input=settings, output={"format": "Json"}, faults={"skipBadRecords": 1}).run()
    assert rows(site) == [{"text": "", "typed": None, "n": None}, {"text": "7", "typed": "8", "n": 9}]
