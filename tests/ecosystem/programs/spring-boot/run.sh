. "$SRC/server.sh"
start_server "$OUT/shop.jar"
await $server server.log 'Started Shop' >/dev/null

show() { echo "$1 $(get "$@" --write-out ' %{http_code}')"; }
buy() { show /purchases --header 'Content-Type: application/json' --data "$1"; }

show /products/7
show /products/9999
show /aisles
show '/aisles/aisle-3?page=1'
buy '{"customer":"Zoë","items":[{"product":7,"quantity":3},{"product":8,"quantity":1}]}'
buy '{"customer":"rolled back","items":[{"product":7,"quantity":5},{"product":8,"quantity":2000000}]}'
buy '{"customer":"","items":[{"product":7,"quantity":-1}]}'
show /purchases/1
java -cp "$OUT/app.jar" Load "$port" 2000 times
show /products/7

show /actuator/health
show /actuator/metrics/shop.purchases
# The values of these differ between runs.
for meter in jvm.{memory.{used,committed,max},buffer.count,classes.loaded,compilation.time,threads.{live,states}} \
	jvm.gc.{memory.allocated,live.data.size,max.data.size,pause} process.{cpu.time,files.open,uptime} system.cpu.count; do
	echo "$meter $(get "/actuator/metrics/$meter" --fail | grep -o '"statistic":"[A-Z_]*"' | xargs)"
done
for endpoint in beans conditions env loggers mappings threaddump heapdump; do
	show "/actuator/$endpoint" --output "$endpoint"
done
grep -o -m1 '"threadName":"Catalina-utility-1"' threaddump
head -c 18 heapdump && echo

stop $server
grep -o 'Graceful shutdown complete' server.log
grep -E ' (WARN|ERROR) ' server.log | sed -E 's/.*\] +([^ ]+) +: .*/warning from \1/' || true
