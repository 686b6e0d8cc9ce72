"""spark_job.py wc|sort|join IN_DIR OUT_DIR [USERS_DIR]"""

import sys

from pyspark.sql import SparkSession, functions

job, source, out, *users = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
lines = spark.read.text(source)
if job == "wc":
    # Splitting on one literal space avoids java.util.regex.
    words = functions.split(functions.replace("value", functions.lit("\t"), functions.lit(" ")), " ")
    counts = lines.select(functions.explode(words).alias("w")).where("w != ''").groupBy("w").count()
    counts.select(functions.concat_ws("\t", "w", "count")).write.text(out)
elif job == "join":
    # As text and by broadcast, which spares Spark its CSV parser and a shuffle.
    key = functions.substring_index("value", "\t", 1).alias("k")
    left = spark.read.text(users[0]).select(key, functions.col("value").alias("user"))
    rows = lines.select(key, "value").join(functions.broadcast(left), "k")
    rows.selectExpr("concat(user, substring(value, length(k) + 1))").write.text(out)
else:
    lines.orderBy("value").write.text(out)
spark.stop()
