. "$SRC/broker.sh"
format_storage "$JAVA_HOME"
start_broker
tool "$JAVA_HOME" Clients 10000
stop $broker
find data -name .kafka_cleanshutdown
test -s kafkaServer-gc.log
