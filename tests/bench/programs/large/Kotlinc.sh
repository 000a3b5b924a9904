# The whole process: compile 10 files of about 100 lines.
# program: kotlin
# timeout: 600
. "${BASH_SOURCE%/*}/lib/figures.sh"
for n in {1..10}; do
	sed "s/^package orders/&$n/" "$SRC/kotlin/Orders.kt" >"Orders$n.kt"
done
whole Kotlinc kotlinc.sh Orders*.kt
