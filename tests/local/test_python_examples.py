"""Each job in examples/python against an oracle in plain Python or DuckDB."""

import csv
import itertools
import json
import random
import shutil

import duckdb
import pytest
from support.documents import prose, read_rows, write_documents, write_near_copies
from support.jobs import ROOT, cli, count_words

EXAMPLES = ROOT / "examples/python"
DATA = ROOT / "examples/data"
ARTICLES = [json.loads(line) for path in sorted(DATA.glob("articles/*")) for line in path.read_text().splitlines()]


def run(name, out, *flags):
    """The final status."""
    return json.loads(cli("run", EXAMPLES / f"{name}.py", "--output", out, "--json", *flags).stdout)


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


def least_linked(edges):
    """For each node, the least node that it can reach."""
    groups = {}
    for one, other in edges:
        merged = groups.get(one, {one}) | groups.get(other, {other})
        groups.update(dict.fromkeys(merged, merged))
    return {node: min(group) for node, group in groups.items()}


def without_similar(documents):
    """Compares all pairs exactly. No pair may lie where MinHash is a matter of chance."""
    phrases = {}
    for document in documents:
        words = document["text"].lower().split()
        phrases[document["id"]] = {tuple(words[at : at + 5]) for at in range(max(1, len(words) - 4))}
    edges = []
    for one, other in itertools.combinations(phrases, 2):
        similarity = len(phrases[one] & phrases[other]) / len(phrases[one] | phrases[other])
        assert not 0.1 < similarity < 0.9
        if similarity >= 0.9:
            edges.append((one, other))
    least = least_linked(edges)
    return by_id(document for document in documents if least.get(document["id"], document["id"]) == document["id"])


def test_word_count(tmp_path):
    run("wordcount", tmp_path)
    expected = count_words(*(path.read_bytes() for path in DATA.glob("books/*")))
    assert sorted(cli("cat", tmp_path).stdout.splitlines()) == expected


@pytest.mark.parametrize("gap", [1800, 300])
def test_sessions(tmp_path, gap):
    run("sessions", tmp_path, "--param", f"gap={gap}")
    expected = duckdb.sql(f"""
        with marked as (
            select *, coalesce(ts - lag(ts) over (partition by "user" order by ts) > {gap}, true) as starts
            from '{DATA}/shop/clicks.jsonl'),
        numbered as (select *, sum(starts::int) over (partition by "user" order by ts) as session from marked)
        select "user", min(ts), max(ts), count(*) from numbered group by "user", session order by all""").fetchall()
    assert sorted((row["user"], row["start"], row["end"], row["clicks"]) for row in read_rows(tmp_path)) == expected


def test_revenue(tmp_path):
    run("revenue", tmp_path)
    expected = duckdb.sql(f"""
        select name, count(*), sum(cents * quantity) as total
        from '{DATA}/shop/orders.jsonl' join '{DATA}/shop/products.csv' using (sku)
        group by name order by total desc""").fetchall()
    header, *rows = csv.reader(cli("cat", tmp_path).stdout.decode().splitlines())
    assert header == ["product", "orders", "cents"]
    assert [(product, int(orders), int(cents)) for product, orders, cents in rows] == expected


def test_polars_batches(tmp_path):
    run("polars_batches", tmp_path)
    sales = f"read_csv('{DATA}/shop/sales.csv', types = {{price: 'decimal(10,2)'}})"
    expected = duckdb.sql(f"select city, sum(quantity * price) from {sales} group by all order by all").fetchall()
    assert duckdb.sql(f"select city, revenue from '{tmp_path}/*.parquet' order by all").fetchall() == expected


def assert_components(out, path):
    least = least_linked(line.split() for line in path.read_text().splitlines())
    expected = [{"id": node, "component": name} for node, name in sorted(least.items()) if node != name]
    assert by_id(read_rows(out)) == expected != []


def test_components(tmp_path):
    run("components", tmp_path)
    assert_components(tmp_path, DATA / "friends.txt")


def test_components_of_a_long_chain_and_a_random_graph_with_loops(tmp_path):
    rng = random.Random(1)
    edges = [(f"c{at:03}", f"c{at + 1:03}") for at in range(100)]
    edges += [(f"r{rng.randrange(300)}", f"r{rng.randrange(300)}") for _ in range(250)]
    edges += [("c000", "c000"), ("c050", "c050"), ("alone", "alone")]
    graph = tmp_path / "graph"
    graph.write_text("".join(f"{one} {other}\n" for one, other in edges))
    run("components", tmp_path / "out", "--input", graph)
    assert_components(tmp_path / "out", graph)


def test_near_duplicates(tmp_path):
    run("near_duplicates", tmp_path)
    assert by_id(read_rows(tmp_path)) == without_similar(ARTICLES) != ARTICLES


def test_documents_with_no_duplicates_all_stay(tmp_path):
    documents = [{"id": number, "text": text} for number, text in enumerate(["", "one", "two words", "a b c d e f"])]
    write_documents(tmp_path / "in/a.jsonl", documents)
    run("near_duplicates", tmp_path / "out", "--input", tmp_path / "in")
    assert by_id(read_rows(tmp_path / "out")) == documents


def test_a_large_bucket_costs_work_in_proportion_and_leaves_its_least_id(tmp_path):
    copies = 1000
    survivors = write_near_copies(tmp_path / "in", copies)
    status = run("near_duplicates", tmp_path / "out", "--input", tmp_path / "in")
    assert sorted(row["id"] for row in read_rows(tmp_path / "out")) == survivors
    # All pairs of one bucket would be 500 for each copy, and a copy is in 14 buckets.
    assert status["counters"]["mapOutputRecords"] < 100 * copies


def test_clean_text(tmp_path):
    counters = run("clean_text", tmp_path)["counters"]
    junk = {2, 7, 14}
    assert by_id(read_rows(tmp_path)) == without_similar([row for row in ARTICLES if row["id"] not in junk])
    assert counters["dropped.short"] == 2
    assert counters["dropped.symbols"] == 1


def test_clean_text_writes_the_same_shuffled_shards_on_every_run(tmp_path):
    rng = random.Random(2)
    originals = [prose(rng) for _ in range(200)]
    texts = originals + rng.choices(originals, k=30) + [f"{text} more" for text in rng.choices(originals, k=30)]
    rng.shuffle(texts)
    documents = [{"id": number, "text": text} for number, text in enumerate(texts)]
    write_documents(tmp_path / "in/a.jsonl", [*documents, {"id": -1, "text": None}])
    shard_bytes = 8192
    out = tmp_path / "out"

    def shards(*flags):
        shutil.rmtree(out, ignore_errors=True)
        run("clean_text", out, "--input", tmp_path / "in", "--param", f"shard={shard_bytes}", *flags)
        return [path.read_bytes() for path in sorted(out.glob("part-*"))]

    first = shards("--workers", "1")
    assert shards("--workers", "3") == first
    rows = read_rows(out)
    assert by_id(rows) == without_similar(documents)
    assert rows != by_id(rows)
    assert rows != sorted(rows, key=lambda row: row["text"])
    assert len(first) > 5
    assert all(len(shard) == pytest.approx(shard_bytes, rel=0.1) for shard in first[:-1])
