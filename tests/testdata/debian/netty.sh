# libnetty-java: HTTP over selectors, with pooled direct buffers through sun.misc.Unsafe.
for part in buffer codec codec-http common handler resolver transport; do CLASSPATH=${CLASSPATH:-}:$JARS/netty-$part.jar; done
java -cp "$CLASSPATH:$JARS/jctools-core.jar" "$SOURCES/Netty.java"
