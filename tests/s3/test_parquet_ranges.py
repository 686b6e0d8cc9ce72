"""How little of a Parquet input a job fetches."""

import random

from support.tables import json_rows, write_parquet


def record_fetches(proxy):
    """A list that gets the key and the length of each read of the input."""
    fetches = []

    def hook(request):
        status, body, headers = request.forward()
        if request.key.startswith("in/"):
            fetches.append((request.key, len(body)))
        return status, body, headers

    proxy.hook = hook
    return fetches


def test_two_of_sixteen_columns_fetch_under_a_fifth_of_the_bytes(site, bucket, proxy):
    rng = random.Random(1)
    table = {f"c{number}": [rng.getrandbits(40) for _ in range(40_000)] for number in range(16)}
    data = write_parquet(site, "a.parquet", table, row_group_size=10_000).read_bytes()
    bucket.put("in/a.parquet", data)
    fetches = record_fetches(proxy)
    rows = json_rows(site, {"aggregate": ["sum(c4) as a", "max(c6) as b"]}, url=bucket.url("in"))
    assert rows == [{"a": sum(table["c4"]), "b": max(table["c6"])}]
    assert len(data) / 10 < sum(length for _, length in fetches) < len(data) / 5


def test_a_where_on_one_day_opens_no_other_days_file(site, bucket, proxy):
    for day in (1, 2, 3):
        bucket.put(f"in/dt=2026-03-0{day}/a.parquet", write_parquet(site, "a.parquet", {"n": [day]}).read_bytes())
    fetches = record_fetches(proxy)
    assert json_rows(site, url=bucket.url("in"), where="dt = '2026-03-02'") == [{"n": 2, "dt": "2026-03-02"}]
    assert {key for key, _ in fetches} == {"in/dt=2026-03-02/a.parquet"}
