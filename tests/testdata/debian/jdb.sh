# the JDK: jdb attaches over loopback, stops, steps, evaluates and assigns. Each command waits for the answer to the last.
javac -g -d classes "$SOURCES/../agents/jdi/Debuggee.java"
await() { for _ in $(seq 600); do grep -q "$1" "$2" && return; sleep 0.1; done; echo "no $1 in $2" >&2; return 1; }
say() { echo "$1"; await "$2" session; }
java -agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0 -cp classes Debuggee > output 2> errors &
trap "kill $! 2> /dev/null || true" EXIT
await Listening output
: > session
{
    await 'main\[1\]' session
    say 'stop in Debuggee.warm' Deferring
    say run 'Breakpoint hit'
    say step 'Step completed'
    say 'print Debuggee.ITEMS.get(1).name().toUpperCase()' POT
    say where 'Debuggee.main (Debuggee.java'
    say locals 'turn = '
    say 'set Debuggee.spinning = false' 'false = false'
    say cont 'Exception occurred'
    say cont 'application exited'
} | jdb -attach "127.0.0.1:$(sed -n 's/Listening.*: //p' output)" > session
grep -o 'Debuggee\.[a-z]*(), line=.*\|"POT"\|Debuggee.main (.*)\|sum = .*\|turn = .*\|Exception occurred: [^ ]* (uncaught)' session
grep -v Listening output
