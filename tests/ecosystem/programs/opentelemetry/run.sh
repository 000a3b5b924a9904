# The logging exporter writes to standard error, and nothing is sent anywhere. The clouds' resource providers would ask their metadata services.
java -javaagent:"$(artifact opentelemetry-javaagent)" \
	-Dotel.traces.exporter=logging-otlp -Dotel.metrics.exporter=logging-otlp -Dotel.logs.exporter=logging-otlp -Dotel.metric.export.interval=2s \
	-Dotel.resource.providers.aws.enabled=false -Dotel.resource.providers.azure.enabled=false -Dotel.resource.providers.gcp.enabled=false \
	-cp "$OUT/app.jar:$(artifact opentelemetry-api):$(artifact opentelemetry-context):$(artifact opentelemetry-common):$(artifact h2)" \
	Traced agent.log 2>agent.log || { cat agent.log >&2; exit 1; }
grep -E '\] (WARN|ERROR) ' agent.log && exit 1
java -cp "$CP" Telemetry agent.log
