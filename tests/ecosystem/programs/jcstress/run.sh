# This checks only that jcstress runs with the flags that it finds for itself. stress.sh is the test of the memory model.
java -cp "$CP" org.openjdk.jcstress.Main -m sanity -t 'Volatiles.Dekker$' >jcstress.log 2>&1 || { cat jcstress.log >&2; exit 1; }
grep -E '^ *(Failed|Error|All remaining) tests' jcstress.log
