# The Paketo buildpack's flags, with sizes as its memory calculator gives them in a container of 1 GiB.
flags=(-XX:+ExitOnOutOfMemoryError -XX:MaxDirectMemorySize=10M -Xmx386M -XX:MaxMetaspaceSize=138M -XX:ReservedCodeCacheSize=240M
	-Xss1M -XX:+UnlockDiagnosticVMOptions -XX:NativeMemoryTracking=summary -XX:+PrintNMTStatistics)

# start_server JAR starts the shop, and sets $server to its process and $port to its port.
start_server() {
	JAVA_TOOL_OPTIONS=${flags[*]} java $VM_FLAGS -jar "$1" >server.log 2>&1 &
	server=$!
	port=$(await $server server.log 'Tomcat started on port ([0-9]+)')
}

# get PATH [CURL_OPTION...]
get() {
	curl --silent --show-error --noproxy '*' "${@:2}" "http://127.0.0.1:$port$1"
}
