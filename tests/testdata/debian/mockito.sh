# libmockito-java: a mock and a spy of a final class, which are made by retransforming it.
path="classes:$JARS/mockito-core.jar:$JARS/byte-buddy.jar:$JARS/objenesis.jar"
mkdir -p classes/mockito-extensions
echo mock-maker-inline > classes/mockito-extensions/org.mockito.plugins.MockMaker
javac --release 8 -Xlint:-options -cp "$path" -d classes "$SOURCES/Mocked.java"
java -javaagent:"$JARS/byte-buddy-agent.jar" -Dnet.bytebuddy.experimental=true -cp "$path" Mocked
# With no agent on the command line, Byte Buddy attaches one: from another process, or from this one.
java -Dnet.bytebuddy.experimental=true -cp "$path:$JARS/byte-buddy-agent.jar" Mocked
java -Djdk.attach.allowAttachSelf=true -Dnet.bytebuddy.experimental=true -cp "$path:$JARS/byte-buddy-agent.jar" Mocked
