# The variables and functions that a program's scripts see. The first argument is the program's name.

NAME=${1:?is the name of a program}
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
SRC=$ROOT/tests/ecosystem/programs/$NAME
OUT=$ROOT/build/ecosystem/$NAME

# Sets LIBS to the dependencies, in Maven's order, and CP to the program's own jar followed by them.
read_class_path() {
	LIBS=$(cat "$OUT/libs")
	CP=$OUT/app.jar${LIBS:+:$LIBS}
}

# artifact ID prints the path of the dependency with that artifactId.
artifact() {
	tr : '\n' <"$OUT/libs" | grep -E "/$1/[^/]+/[^/]+\$" || {
		echo "$NAME has no dependency $1" >&2
		return 1
	}
}

# await PID FILE PATTERN waits until a process has written a line that matches to its log, and prints the
# pattern's first group. It fails, and shows the log, if the process ends first.
await() {
	until [ -f "$2" ] && [[ $(grep -E -m1 "$3" "$2") =~ $3 ]]; do
		if ! kill -0 "$1" 2>/dev/null; then
			echo "process $1 ended without writing $3" >&2
			cat "$2" >&2
			return 1
		fi
		sleep 0.2
	done
	echo "${BASH_REMATCH[1]-}"
}
