"""Run with --input and --output."""

from operator import itemgetter

import mapreduce as mr
from functions import sessionise

job = mr.json("in", columns=["user", "ts"]).map(itemgetter("user", "ts")).reduce(sessionise).write("out")
