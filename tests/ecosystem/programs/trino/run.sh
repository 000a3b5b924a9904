mkdir -p etc/catalog plugin/tpch
echo connector.name=tpch >etc/catalog/tpch.properties
tr : '\n' <<<"$CP" | xargs -d '\n' ln -s -t plugin/tpch
cat >etc/config.properties <<END
coordinator=true
node.environment=test
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
http-server.http.port=0
tracing.enabled=false
END

java @"$SRC/jvm.config" -Dconfig=etc/config.properties -cp "$CP" TrinoServer >server.log 2>&1 &
server=$!
port=$(await $server server.log 'listening on port ([0-9]+)')
await $server server.log '(SERVER STARTED)'
java -cp "$OUT/app.jar:$(artifact trino-jdbc)" Queries "$port" || { cat server.log >&2; exit 1; }
stop $server
