# The stock JMX agent listens on every interface, and the controller's port must be known before it starts.
private_network

# What kafka-run-class.sh gives every command.
flags=(-server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 -XX:+ExplicitGCInvokesConcurrent
	-XX:MaxInlineLevel=15 -Djava.awt.headless=true
	-Dcom.sun.management.jmxremote=true -Dcom.sun.management.jmxremote.authenticate=false -Dcom.sun.management.jmxremote.ssl=false
	-Dlog4j2.configurationFile="$SRC/log4j2.properties" -cp "$CP")

# tool HOME CLASS [ARGUMENT...] runs a client or a tool on that Java home.
tool() {
	"$1/bin/java" -Xmx256M -Dlog.level=WARN "${flags[@]}" "${@:2}"
}

# format_storage HOME
format_storage() {
	tool "$1" kafka.tools.StorageTool format --standalone --cluster-id dHJvdXBlLWVjb3N5c3RlbQ --config "$SRC/server.properties" >&2
}

# start_broker does as kafka-server-start.sh, and sets $broker to the process.
start_broker() {
	java $VM_FLAGS -Xmx1G -Xms1G '-Xlog:gc*:file=kafkaServer-gc.log:time,tags:filecount=10,filesize=100M' "${flags[@]}" \
		kafka.Kafka "$SRC/server.properties" >broker.log 2>&1 &
	broker=$!
	await $broker broker.log 'Kafka Server started' >/dev/null
}
