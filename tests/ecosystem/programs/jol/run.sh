internals=--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
javac $internals -cp "$LIBS" -d classes "$SRC/Layouts.java"
jar --create --file layouts.jar --manifest <(echo 'Premain-Class: Layouts') -C classes .

# The property lets JOL look at records. Its warnings say which of HotSpot's own interfaces it could use.
layouts() { java $internals -javaagent:layouts.jar -Djol.magicFieldOffset=true -cp "$LIBS" "$@" | tee -a /dev/stderr | grep -v '^# WARNING'; }

# Without leave to attach its own agent, JOL works the sizes out.
layouts Layouts
# Troupe's instances always have the layout that HotSpot's have under this flag.
layouts -XX:+UseCompactObjectHeaders -Djdk.attach.allowAttachSelf -XX:+EnableDynamicAgentLoading Layouts print
