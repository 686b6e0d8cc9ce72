"""The columns of TPC-H's lineitem, so that every tool reads its CSV with the same types."""

from typing import TypeVar

Type = TypeVar("Type")


def types(integer: Type, real: Type, text: Type, date: Type) -> dict[str, Type]:
    """Takes a tool's own names for the types."""
    return {
        **dict.fromkeys(["l_orderkey", "l_partkey", "l_suppkey", "l_linenumber", "l_quantity"], integer),
        **dict.fromkeys(["l_extendedprice", "l_discount", "l_tax"], real),
        **dict.fromkeys(["l_returnflag", "l_linestatus"], text),
        **dict.fromkeys(["l_shipdate", "l_commitdate", "l_receiptdate"], date),
        **dict.fromkeys(["l_shipinstruct", "l_shipmode", "l_comment"], text),
    }
