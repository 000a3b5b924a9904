# The whole process: write 300,000 rows as Parquet, and run seven queries on them.
# program: spark
# timeout: 600
. "${BASH_SOURCE%/*}/lib/figures.sh"
whole Spark run.sh 300000
