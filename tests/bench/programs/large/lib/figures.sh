# Sets the time from which record counts.
start_clock() {
	started=${EPOCHREALTIME/./}
}

# peak_rss PID prints the most that a running process has had in memory, in KB.
peak_rss() {
	awk '/^VmHWM:/ { print $2 }' "/proc/$1/status"
}

# record NAME PID [OPS] writes a figure: the time per op since start_clock, and that process's peak RSS.
record() {
	echo "$(((${EPOCHREALTIME/./} - started) * 1000 / ${3-1})) $(peak_rss "$2")" >"$1.figure"
}

# whole NAME SCRIPT [ARGUMENT...] writes the figure of one of the program's scripts, from its start to its end.
whole() {
	"$MEASURE" "$1.figure" "$ROOT/tests/ecosystem/run" "$NAME" "${@:2}"
}
