"""Each example against an oracle in plain Python or DuckDB."""

import collections
import csv
import decimal
import gzip
import json
import re
import sqlite3

import duckdb
import pyarrow.parquet
import pytest
from support.jobs import BIN, ROOT, cli, count_words

EXAMPLES = ROOT / "examples"
DATA = EXAMPLES / "data"
BOOKS = [path.read_bytes() for path in sorted(DATA.glob("books/*"))]
LOG = [
    line for path in sorted(DATA.glob("logs/*")) for line in gzip.decompress(path.read_bytes()).decode().splitlines()
]
REQUESTS = collections.Counter(line.split()[6] for line in LOG)
PAGES = dict(line.split("\t") for line in (DATA / "pages/text.tsv").read_text().splitlines())
LINKS = {line.split()[0]: line.split()[2:] for line in (DATA / "pages/links.tsv").read_text().splitlines()}
PRODUCTS = {row["sku"]: row for row in csv.DictReader((DATA / "shop/products.csv").read_text().splitlines())}
ORDERS = [json.loads(line) for line in (DATA / "shop/orders.jsonl").read_text().splitlines()]
SALES = list(csv.DictReader((DATA / "shop/sales.csv").read_text().splitlines()))


def run(folder, name, *flags):
    out = folder / name.replace("/", "-")
    cli("run", EXAMPLES / f"{name}.yaml", "--output", out, *flags)
    return out


def lines(folder, name):
    return cli("cat", run(folder, name)).stdout.decode().splitlines()


def table(folder, name):
    return dict(line.split("\t", 1) for line in lines(folder, name))


def rows(out):
    return [json.loads(line) for path in sorted(out.glob("part-*.jsonl")) for line in path.read_text().splitlines()]


def terms(page):
    return re.findall("[a-z0-9]+", PAGES[page].lower())


@pytest.mark.parametrize("name", ["wordcount", "shell-wordcount", "python/wordcount", "rust/wordcount"])
def test_word_count(tmp_path, name):
    assert lines(tmp_path, name) == [line.decode() for line in count_words(*BOOKS)]


def test_grep(tmp_path):
    assert lines(tmp_path, "grep") == [line for line in LOG if line.split()[8] == "500"] != []


def test_sort(tmp_path):
    assert lines(tmp_path, "sort") == sorted(b"".join(BOOKS).decode().splitlines())


def test_url_count(tmp_path):
    assert table(tmp_path, "url-count") == {url: str(count) for url, count in REQUESTS.items()}


def test_top_urls(tmp_path):
    assert len(REQUESTS) > 100
    top = sorted(REQUESTS.items(), key=lambda pair: (-pair[1], pair[0]))[:100]
    assert lines(tmp_path, "top-urls") == [f"{url}\t{count}" for url, count in top]


def test_reverse_links(tmp_path):
    sources = {page: " ".join(source for source in LINKS if page in LINKS[source]) for page in LINKS}
    assert table(tmp_path, "reverse-links") == {page: found for page, found in sources.items() if found}


def test_inverted_index(tmp_path):
    index = {term: " ".join(page for page in PAGES if term in terms(page)) for page in PAGES for term in terms(page)}
    assert table(tmp_path, "rust/inverted-index") == index


def test_term_vectors(tmp_path):
    hosts = collections.defaultdict(collections.Counter)
    for page in PAGES:
        hosts[page.split("/")[2]].update(terms(page))
    ranked = {host: sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])) for host, counts in hosts.items()}
    expected = {host: " ".join(f"{term}:{count}" for term, count in pairs[:5]) for host, pairs in ranked.items()}
    assert table(tmp_path, "rust/term-vectors") == expected


def test_pagerank(tmp_path):
    rank = dict.fromkeys(LINKS, 1.0)
    for _ in range(10):
        rank = {page: 0.15 + 0.85 * sum(rank[s] / len(to) for s, to in LINKS.items() if page in to) for page in LINKS}
    assert {page: float(row.split("\t")[0]) for page, row in table(tmp_path, "rust/pagerank").items()} == pytest.approx(
        rank
    )


def test_join(tmp_path):
    expected = [
        {"order": order["order"], "product": product["name"], "cents": int(product["cents"]) * order["quantity"]}
        for order in ORDERS
        if (product := PRODUCTS.get(order["sku"]))
    ]
    assert sorted(map(json.loads, lines(tmp_path, "python/join")), key=lambda row: row["order"]) == expected


def test_sqlite(tmp_path):
    database = sqlite3.connect(f"file:{DATA}/shop/sales.db?mode=ro", uri=True)
    sums = database.execute("SELECT product, sum(cents) FROM sales GROUP BY 1 ORDER BY unicode(product) % 2, 1")
    assert list(map(json.loads, lines(tmp_path, "rust/sqlite"))) == [{"key": key, "value": str(n)} for key, n in sums]


def test_sort_benchmark(tmp_path):
    generated = run(tmp_path, "rust/teragen")
    data = cli("cat", generated).stdout
    assert data.startswith(b"JimGrayRIP")
    ordered = run(tmp_path, "rust/terasort", "--input", generated, "--set", "steps.0.partition.count=3")
    assert cli("cat", ordered).stdout == b"".join(sorted(data[at : at + 100] for at in range(0, len(data), 100)))
    validated = run(tmp_path, "rust/teravalidate", "--input", ordered)
    assert cli("cat", validated).stdout == b"checksum\t1f9ffe645ec\nrecords\t1000\n"
    unsorted = ["--input", generated, "--output", tmp_path / "unsorted"]
    assert "out of order" in cli("run", EXAMPLES / "rust/teravalidate.yaml", *unsorted, expect=1).stderr


def test_nightly_report(tmp_path):
    def night(at, *flags):
        cli("run", EXAMPLES / "tables/nightly-report.yaml", "--at", at, "--param", f"report={tmp_path}/out", *flags)

    night("2026-03-02T01:15")
    night("2026-03-03T01:15")
    night("2026-03-03T01:15", "--param", "minStatus=400")
    expected = duckdb.sql(f"""
        select dt::text, url, count(*), sum(bytes), quantile_cont(latency_ms, 0.95), count(distinct "user".id)
        from '{DATA}/requests/*/*.jsonl'
        where (dt = '2026-03-01' and status >= 500) or (dt = '2026-03-02' and status >= 400)
        group by all order by all""").fetchall()
    report = duckdb.sql(f"select dt::text, url, hits, bytes, p95, users from '{tmp_path}/out/*/*.parquet' order by all")
    assert report.fetchall() == [pytest.approx(row) for row in expected] != []


def test_join_of_tables(tmp_path):
    known = {sku: {"name": row["name"], "cents": int(row["cents"])} for sku, row in PRODUCTS.items()}
    expected = [order | known.get(order["sku"], {"name": None, "cents": None}) for order in ORDERS]
    assert sorted(rows(run(tmp_path, "tables/join")), key=lambda row: row["order"]) == expected


def test_dedup(tmp_path):
    firsts = {}
    for document in map(json.loads, (DATA / "pages/documents.jsonl").read_text().splitlines()):
        firsts.setdefault(document["text"], document)
    assert sorted(rows(run(tmp_path, "tables/dedup")), key=lambda row: row["id"]) == list(firsts.values())


def test_csv_to_parquet(tmp_path):
    expected = [
        sale
        | {"quantity": int(sale["quantity"]) if sale["quantity"] else None, "price": decimal.Decimal(sale["price"])}
        for sale in sorted(SALES, key=lambda sale: sale["day"])
    ]
    assert pyarrow.parquet.read_table(run(tmp_path, "tables/csv-to-parquet")).to_pylist() == expected


@pytest.mark.parametrize("function", ["revenue-of-row", "revenue-of-batch"])
@pytest.mark.parametrize("input_format", ["Csv", "Json", "Parquet"])
def test_rust_reads_and_emits_rows(tmp_path, function, input_format):
    duckdb.sql(f"copy (from '{DATA}/shop/sales.csv') to '{tmp_path}/in' (format {input_format})")
    flags = ["--input", tmp_path / "in", "--set", f"inputs.0.format={input_format}"]
    out = run(tmp_path, "rust/sales", *flags, "--set", f"steps.0.map.function={function}")
    expected = collections.defaultdict(float)
    for sale in SALES:
        expected[sale["city"]] += int(sale["quantity"] or 0) * float(sale["price"])
    assert {row["city"]: row["revenue"] for row in rows(out)} == pytest.approx(expected)


@pytest.mark.parametrize("input_format", ["Csv", "Json"])
def test_a_map_of_batches_says_what_a_plain_input_lacks(site, input_format):
    duckdb.sql(f"copy (from '{DATA}/shop/sales.csv') to '{site.folder}/in' (format {input_format})")
    site.job({"map": {"function": "revenue-of-batch"}}, input={"format": input_format}, executable=str(BIN / "sales"))
    assert "`columns` or `types`" in site.failure()["message"]
