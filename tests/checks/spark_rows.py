"""spark_rows.py FOLDER: reads each output in FOLDER with Spark, and pickles its rows beside it."""

import pickle
import sys
from pathlib import Path

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
for manifest in Path(sys.argv[1]).glob("*/_SUCCESS"):
    output = manifest.parent
    match output.name:
        case "Csv":
            # By default Spark takes a backslash for the escape, and each line for a row.
            table = spark.read.csv(str(output), header=True, escape='"', multiLine=True, inferSchema=True)
        case "Json":
            table = spark.read.json(str(output))
        case _:
            table = spark.read.parquet(str(output))
    rows = [row.asDict(recursive=True) for row in table.collect()]
    output.with_suffix(".pickle").write_bytes(pickle.dumps(rows))
spark.stop()
