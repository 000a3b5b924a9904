# Usage: tests/ecosystem/run jcstress stress.sh MILLISECONDS [PATTERN]
# Runs each test, or each that matches, for that long in each of Troupe's tiers, and then with its two actors in different ones.
milliseconds=${1:?is the time for one test in one mode}
chosen=${2-.}
export TROUPE_JIT_FAULT_LOG=$PWD/jit-faults.log

# stress MODE START STRIDE FLAGS runs the chosen tests whose names start so, and leaves the results in the directory MODE.
# The actors wait for one another after each STRIDE rounds.
stress() (
	echo "$1: $4" >&2
	mkdir -p "$1"
	cd "$1"
	java -cp "$CP" org.openjdk.jcstress.Main -t "^(?=.*($chosen))$2" -jvmArgs "-Xnoaot $4" -sc false -af NONE -pth false \
		-iters 1 -time "$milliseconds" -strideSize "$3" -strideCount 8 >>jcstress.log 2>&1 || echo "jcstress has failed: see $PWD/jcstress.log" >&2
)

# mode MODE USUAL EARLY runs the tests with the flags USUAL, except those of initialization. These load
# classes in each round, so they make too few calls to be compiled on the usual schedule, and get the flags EARLY.
mode() {
	stress "$1" '(?!stress.Initialization)' 256 "$2"
	stress "$1" stress.Initialization 2 "$3"
}

early='-Xjit:verbose,count=2,limit={stress/*}'
mode interpreted -Xint -Xint
mode baseline -Xjit:verbose,optlevel=cold "$early,optlevel=cold"
mode optimized -Xjit:verbose "$early,optlevel=hot"
mode mixed '-Xjit:verbose,exclude={stress/*first}' "$early,optlevel=hot,exclude={stress/*first}"

java -cp "$CP" Verdict "$chosen"
if [ -s "$TROUPE_JIT_FAULT_LOG" ]; then
	cat "$TROUPE_JIT_FAULT_LOG" >&2
	exit 1
fi
