"""Both mappers and the reducer of a join. A CSV row arrives as JSON, so the mappers are alike."""

import itertools
import json
import sys


def tag(order: int) -> None:
    for line in sys.stdin:
        if line.strip():
            print(json.loads(line)["sku"], order, line.strip(), sep="\t")


def join() -> None:
    records = (line.split("\t", 2) for line in sys.stdin)
    for _, group in itertools.groupby(records, key=lambda record: record[0]):
        product = None
        for _, order, text in group:
            row = json.loads(text)
            if order == "0":
                product = row
            elif product is None:
                print("reporter:counter:join,unknownProduct,1", file=sys.stderr)
            else:
                cents = int(product["cents"]) * row["quantity"]
                print(json.dumps({"order": row["order"], "product": product["name"], "cents": cents}))


if sys.argv[1] == "reduce":
    join()
else:
    tag(["products", "orders"].index(sys.argv[1]))
