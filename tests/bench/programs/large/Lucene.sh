# The whole process: index 40,000 articles, run 3,200 queries, and check the index.
# program: lucene
# timeout: 600
. "${BASH_SOURCE%/*}/lib/figures.sh"
whole Lucene run.sh 40000
