"""spark_job.py wc|sort IN_DIR OUT_DIR"""

import sys

from pyspark.sql import SparkSession, functions

job, source, out = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
lines = spark.read.text(source)
if job == "wc":
    # Splitting on one literal space avoids java.util.regex.
    words = functions.split(functions.replace("value", functions.lit("\t"), functions.lit(" ")), " ")
    counts = lines.select(functions.explode(words).alias("w")).where("w != ''").groupBy("w").count()
    counts.select(functions.concat_ws("\t", "w", "count")).write.text(out)
else:
    lines.orderBy("value").write.text(out)
spark.stop()
