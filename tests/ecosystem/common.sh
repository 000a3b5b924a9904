# The variables and functions that a program's scripts see. The first argument is the program's name.

NAME=${1:?is the name of a program}
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
SRC=$ROOT/tests/ecosystem/programs/$NAME
OUT=$ROOT/build/ecosystem/$NAME
# More flags for the VM that a benchmark measures, with spaces between them.
VM_FLAGS=${VM_FLAGS-}
invocation=("$0" "$@")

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
	touch "$2"
	if ! [[ $(grep -aE -m1 "$3" < <(tail --lines=+1 --follow --pid="$1" "$2")) =~ $3 ]]; then
		echo "process $1 ended without writing $3" >&2
		cat "$2" >&2
		return 1
	fi
	echo "${BASH_REMATCH[1]-}"
}

# stop PID ends a server as an operator would, and fails if it ends in any other way.
stop() {
	local status=0
	kill "$1"
	wait "$1" || status=$?
	if [ $status != 0 ] && [ $status != 143 ]; then
		echo "process $1 ended with status $status" >&2
		return 1
	fi
}

# private_network starts the script again in a network namespace that has only loopback. It is for
# a program that cannot be kept from listening on every interface, or that needs fixed ports.
private_network() {
	if [ -z "${IN_PRIVATE_NETWORK-}" ]; then
		IN_PRIVATE_NETWORK=1 exec unshare --map-current-user --keep-caps --net "${invocation[@]}"
	fi
	ip link set lo up
}
