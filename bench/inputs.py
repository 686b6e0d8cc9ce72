"""The benchmarks' inputs. Each is made once, the same every time."""

import gzip
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np
import python_inputs
import shape_inputs
import table_inputs


def corpus(smoke: bool) -> bytes:
    """The GNU Collaborative International Dictionary of English and Linux's documentation, from Debian's packages."""
    if smoke:
        return (Path(__file__).parent.parent / "LICENSE").read_bytes()
    documents = sorted(Path("/usr/share/doc/linux-doc-6.1/Documentation").rglob("*.gz"))
    documents = [p for p in documents if p.name.endswith((".rst.gz", ".txt.gz")) and "translations" not in p.parts]
    raw = b"".join(gzip.decompress(path.read_bytes()) for path in [Path("/usr/share/dictd/gcide.dict.dz"), *documents])
    # Control bytes become spaces, so that all peers agree on what white space is.
    control = bytes(byte for byte in range(32) if byte not in b"\t\n")
    spaced = raw.decode("utf-8", "ignore").encode().translate(bytes.maketrans(control, b" " * len(control)))
    return spaced.replace(b"\xef\xbb\xbf", b"")


class Inputs:
    def __init__(self, folder: Path, smoke: bool) -> None:
        self.folder, self.smoke, self.scale = folder, smoke, 0.001 if smoke else 1.0

    def get(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            making = self.folder / f"{name}.making"
            shutil.rmtree(making, ignore_errors=True)
            making.mkdir(parents=True)
            make: Callable[[Path], None] = getattr(self, name)
            make(making)
            making.rename(path)
        return path

    def slices(self, folder: Path, files: int, size: int, start: int = 0) -> None:
        base = corpus(self.smoke)
        ring = base * (size // len(base) + 3)
        for index in range(files):
            end = ring.index(b"\n", start + size - 1) + 1
            (folder / f"part-{index:02}.txt").write_bytes(ring[start:end])
            start = end % len(base)

    def text(self, folder: Path) -> None:
        self.slices(folder, 16, int(62_500_000 * self.scale))

    def text128(self, folder: Path) -> None:
        self.slices(folder, 2, int(64_000_000 * self.scale))

    def tiny(self, folder: Path) -> None:
        self.slices(folder, 1, 1000)

    def small_files(self, folder: Path) -> None:
        self.slices(folder, int(100_000 * self.scale), 1000)

    def records(self, folder: Path) -> None:
        """100-byte lines in the manner of gensort: 10 random printable bytes, a row number and filler."""
        rng, count, digits = (
            np.random.default_rng(1),
            int(625_000 * self.scale),
            np.frombuffer(b"0123456789ABCDEF", "u1"),
        )
        for index in range(16):
            rows = np.full((count, 100), 32, np.uint8)
            rows[:, :10] = rng.integers(32, 127, (count, 10), np.uint8)
            rows[:, 12:36] = 48
            numbers = np.arange(index * count, (index + 1) * count)
            rows[:, 36:44] = digits[(numbers[:, None] >> np.arange(28, -1, -4)) & 15]
            rows[:, 46:99] = np.repeat(digits[rng.integers(0, 16, (count, 14), np.uint8)], 4, axis=1)[:, :53]
            rows[:, 99] = 10
            rows.tofile(folder / f"part-{index:02}.txt")

    def packed(self, folder: Path, command: str) -> None:
        for path in sorted(self.get("text").iterdir())[:4]:
            subprocess.run([*command.split(), shutil.copy(path, folder)], check=True)

    def gzipped(self, folder: Path) -> None:
        self.packed(folder, "gzip -1")

    def zstd(self, folder: Path) -> None:
        self.packed(folder, "zstd --quiet --rm")

    def query(self, folder: Path, rows: int, columns: str, options: str = "header false, quote '', delim '\t'") -> None:
        """One file of `rows` rows; `i` is the row's number and `h` a hash of it."""
        source = f"(select range i, hash(range) h from range({max(1, int(rows * self.scale))}))"
        duckdb.execute(f"copy (select {columns} from {source}) to '{folder}/data.txt' ({options})")

    def urls(self, folder: Path) -> None:
        self.query(
            folder, 4_000_000, "format('https://www.example.com/catalog/{}/products/item?id={}', h % 20, h >> 20)"
        )

    def ascending(self, folder: Path) -> None:
        self.query(folder, 5_000_000, "format('{:012}{:048}', i, h)")

    def descending(self, folder: Path) -> None:
        self.query(folder, 5_000_000, "format('{:012}{:048}', 999999999 - i, h)")

    def skewed(self, folder: Path) -> None:
        self.query(folder, 5_000_000, "format('{:060}', case when h % 10 < 8 then 7 else h >> 40 end)")

    def equal(self, folder: Path) -> None:
        self.query(folder, 5_000_000, "repeat('k', 60)")

    def distinct(self, folder: Path) -> None:
        self.query(folder, 20_000_000, "hex(h >> 8)")

    def short(self, folder: Path) -> None:
        self.query(folder, 40_000_000, "h % 100000")

    def long(self, folder: Path) -> None:
        self.query(folder, 300, "repeat(md5(i::text), 31250)")

    SALES = "i id, 'city' || h % 5000 city, (h >> 20) % 10000 cents, md5(i::text) note"

    def csv(self, folder: Path) -> None:
        self.query(folder, 5_000_000, self.SALES, "format csv")

    def json(self, folder: Path) -> None:
        self.query(folder, 3_000_000, self.SALES, "format json")

    def log(self, folder: Path) -> None:
        line = """'192.0.2.{} - - [01/Mar/2026:00:00:00 +0000] "GET /item/{} HTTP/1.1" 200 {}'"""
        self.query(folder, 3_000_000, f"format({line}, h % 250, (h >> 8) % 50000, h % 9000)")

    def events(self, folder: Path, rows: int = 8_000_000) -> None:
        self.query(folder, rows, "'user' || h % 1000000, i * 7919 % 100000007, 'page' || (h >> 30) % 100")

    def many_events(self, folder: Path) -> None:
        self.events(folder, 36_000_000)

    def users(self, folder: Path) -> None:
        self.query(folder, 1_000_000, "'user' || i, md5(i::text)")

    def tpch(self, folder: Path) -> None:
        table_inputs.tpch(folder, self.scale, "parquet", "lineitem,orders")
        for path in folder.iterdir():
            table_inputs.hide_arrow_schema(path)

    def tpch_csv(self, folder: Path) -> None:
        table_inputs.tpch(folder, self.scale, "csv", "lineitem")

    def json_logs(self, folder: Path) -> None:
        table_inputs.logs(folder, self.scale)

    def documents(self, folder: Path) -> None:
        table_inputs.documents(folder, self.scale, corpus(self.smoke).decode())

    def few_documents(self, folder: Path) -> None:
        table_inputs.documents(folder, self.scale / 10, corpus(self.smoke).decode())

    def clicks(self, folder: Path) -> None:
        python_inputs.clicks(folder, self.scale)

    def visits(self, folder: Path) -> None:
        shape_inputs.visits(folder, self.scale)

    def wide_rows(self, folder: Path) -> None:
        shape_inputs.wide_rows(folder, self.scale)

    def nested_rows(self, folder: Path) -> None:
        shape_inputs.nested_rows(folder, self.scale)

    def small_tables(self, folder: Path) -> None:
        shape_inputs.small_tables(folder, self.scale)
