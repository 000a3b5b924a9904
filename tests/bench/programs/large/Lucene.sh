# The whole process: index 30,000 articles, run 2,400 queries, and check the index.
# program: lucene
# timeout: 600
. "${BASH_SOURCE%/*}/lib/figures.sh"
whole Lucene run.sh 30000
