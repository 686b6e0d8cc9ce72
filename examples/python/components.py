"""Finds the groups of people who are linked by friendships, with rounds that go on until nothing changes."""

import mapreduce as mr
from helpers.graph import Edge, components, edge


def friendship(line: str) -> Edge:
    one, other = line.split()
    return edge(one, other)


friendships = mr.lines("../data/friends.txt").map(friendship)
job = components(friendships).write("../out/components", format="Json")
