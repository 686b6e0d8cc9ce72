"""Run with --input and --output."""

import mapreduce as mr
from functions import words

job = mr.lines("in").map(words).reduce(mr.sum).write("out")
