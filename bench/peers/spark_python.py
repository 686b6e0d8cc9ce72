"""spark_python.py words|sessions IN_DIR OUT_DIR: the user's functions on PySpark's RDDs."""

import os
import sys
from operator import add, itemgetter
from typing import Any

import functions
import orjson
from pyspark import SparkConf, SparkContext

workload, source, out = sys.argv[1:]
# RDDs do not work with the raw file system that the other Spark jobs use.
context = SparkContext(conf=SparkConf().set("spark.hadoop.fs.file.impl", "org.apache.hadoop.fs.LocalFileSystem"))
parts = int(os.environ["PARTS"])
lines = context.textFile(source)
records: Any
if workload == "words":
    records = lines.flatMap(functions.words).reduceByKey(add, parts)
else:
    clicks = lines.map(lambda line: orjson.loads(line)).map(itemgetter("user", "ts"))
    records = clicks.groupByKey(parts).map(lambda group: functions.sessionise(*group))
records.map(functions.tsv).saveAsTextFile(out)
context.stop()
