"""Joins orders (JSON) with products (CSV), and adds up what each product earned."""

from typing import Any

import mapreduce as mr

Row = dict[str, Any]


def price(order: Row) -> Row:
    return {"product": order["name"], "cents": order["cents"] * order["quantity"]}


orders = mr.json("../data/shop/orders.jsonl")
products = mr.csv("../data/shop/products.csv", types={"cents": "Integer"})

job = (
    orders.join(products, using="sku")
    .map(price)
    .group_by("product")
    .aggregate(orders="count(*)", cents="sum(cents)")
    .sort("cents desc")
    .write("../out/revenue", format="Csv")
)
