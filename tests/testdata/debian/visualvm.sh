# visualvm: its reader finds objects, their paths from roots and their threads in a dump that jmap has asked for.
path="classes:${VISUALVM:-/usr/share/visualvm}/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"
javac -cp "$path" -d classes "$SOURCES/Dumped.java" "$SOURCES/../diagnostics/Patient.java"
java -cp "$path" Dumped
