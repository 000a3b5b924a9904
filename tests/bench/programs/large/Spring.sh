# Spring-response is the time from the launch until a query is answered. Spring-request is the time
# per request, which is the inverse of throughput, for 5,000 requests after as many to warm up.
# program: spring-boot
# timeout: 600
. "${BASH_SOURCE%/*}/lib/figures.sh"
. "$SRC/server.sh"
# An AOT cache is trained as an image is built, without the limits of the container that will run it.
[[ $VM_FLAGS != -XX:AOTCacheOutput=* ]] || flags=()
start_clock
start_server "$OUT/extracted/shop.jar"
get /products/7 --fail
record Spring-response $server

for _ in warm-up timed; do
	"$JDK/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$OUT/app.jar" Load "$port" 5000 times
done
read -r each p99 <times
echo "$each $(peak_rss $server) $p99" >Spring-request.figure
stop $server
