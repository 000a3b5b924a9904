# Gradle-start is a new daemon's build of four modules, with an empty Gradle home. Gradle-rebuild is one
# of the next three clean builds. The RSS is the daemon's. The client always runs on plain HotSpot.
# program: gradle
# timeout: 600
. "${BASH_SOURCE%/*}/lib/figures.sh"
. "$SRC/daemon.sh"
make_project 4
# Naming any flags for the daemon drops its default ones, so they are repeated here.
printf '%s\n' "org.gradle.java.home=$JAVA_HOME" \
	"org.gradle.jvmargs=$VM_FLAGS -XX:MaxMetaspaceSize=384m -XX:+HeapDumpOnOutOfMemoryError -Xms256m -Xmx512m" >>gradle.properties
export JAVA_HOME=$JDK GRADLE_OPTS=-XX:TieredStopAtLevel=1

start_clock
gradle --quiet jar testClasses
daemon=$(basename "$GRADLE_USER_HOME"/daemon/*/daemon-*.out.log | tr -dc 0-9)
record Gradle-start "$daemon"

start_clock
for _ in {1..3}; do
	gradle --quiet clean jar testClasses
done
record Gradle-rebuild "$daemon" 3
sha256sum module*/build/libs/*.jar

# A training run writes its cache as it ends.
gradle --stop >&2
tail --pid="$daemon" --follow /dev/null
