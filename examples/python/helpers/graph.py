"""Connected components, by the large-star and small-star rounds of Kiveris and others (2014).

In each round, every node moves some of its edges to the least node that it sees. Rounds take turns: a large one moves
the edges to greater nodes, and a small one those to lesser nodes. The number of edges never grows, and no node's
edges are held in memory. In the end, each component is a star around its least node.
"""

from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import mapreduce as mr

Edge = dict[str, Any]
#: A chain of n nodes takes about 2 log2(n), which is 40 for a million.
MAX_ROUNDS = 200


def edge(node: Any, neighbor: Any, large: bool = True) -> Edge:
    """Nodes are numbers or strings. `large` is the kind of the next round."""
    return {"node": node, "neighbor": neighbor, "large": large}


def both_ways(link: Edge) -> list[Edge]:
    return [link, edge(link["neighbor"], link["node"], link["large"])]


def move_edges(node: Any, links: Iterator[Edge]) -> Iterator[Edge]:
    """The edges come sorted by neighbor, so the first has the least, and repeats lie side by side."""
    first = next(links)
    least = min(node, first["neighbor"])
    degree = 0
    for neighbor, _ in groupby(chain([first], links), itemgetter("neighbor")):
        degree += 1
        if first["large"]:
            if neighbor > node:
                yield edge(neighbor, least, large=False)
        elif neighbor == least < node:
            yield edge(node, least, large=True)
        elif neighbor < node:
            yield edge(neighbor, least, large=True)
    # In a star, only the centre has several neighbors.
    mr.counter("graph.unsettled", int(least < node and degree > 1))


def membership(link: Edge) -> dict[str, Any]:
    return {"id": link["node"], "component": link["neighbor"]}


def components(edges: mr.Dataset) -> mr.Dataset:
    """Rows of `id` and `component`. A component is named after its least node, which gets no row of its own."""
    return (
        edges.map(both_ways)
        .group_by("node", order_by="neighbor")
        .reduce(move_edges)
        .repeat(MAX_ROUNDS, until_zero="graph.unsettled")
        .map(membership)
    )
