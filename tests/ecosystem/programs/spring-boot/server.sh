# start_server JAR starts the shop, and sets $server to its process and $port to its port.
start_server() {
	# The Paketo buildpack's flags, with the sizes that its memory calculator gives in a container of 1 GiB.
	JAVA_TOOL_OPTIONS="-XX:+ExitOnOutOfMemoryError -XX:MaxDirectMemorySize=10M -Xmx386M -XX:MaxMetaspaceSize=138M
		-XX:ReservedCodeCacheSize=240M -Xss1M -XX:+UnlockDiagnosticVMOptions -XX:NativeMemoryTracking=summary -XX:+PrintNMTStatistics" \
		java $VM_FLAGS -jar "$1" >server.log 2>&1 &
	server=$!
	port=$(await $server server.log 'Tomcat started on port ([0-9]+)')
}

# get PATH [CURL_OPTION...]
get() {
	curl --silent --show-error --noproxy '*' "${@:2}" "http://127.0.0.1:$port$1"
}
