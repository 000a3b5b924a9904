# libjacoco-java: the probes that a coverage agent records, read back from its file.
unzip -q "$JARS/org.jacoco.agent.jar" jacocoagent.jar
core="$JARS/org.jacoco.core.jar"
javac --release 11 -g -cp "$core" -d classes "$SOURCES/Covered.java"
java -javaagent:jacocoagent.jar=destfile=probes.exec,includes='Covered*' -cp classes Covered
java -cp "classes:$core" Coverage probes.exec
