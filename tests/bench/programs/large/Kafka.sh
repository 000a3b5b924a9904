# Kafka-start is the time from the launch until the broker is ready. Kafka-clients is the whole process of the
# clients, which send and read 300,000 records, with the broker's RSS. Both processes run on the measured VM.
# program: kafka
# timeout: 600
. "${BASH_SOURCE%/*}/lib/figures.sh"
. "$SRC/broker.sh"
format_storage "$JDK"
start_clock
start_broker
record Kafka-start $broker

start_clock
tool "$JAVA_HOME" Clients 60000
record Kafka-clients $broker
stop $broker
