# The flags are those that Lucene asks for in its log: with them it calls madvise and uses the Vector API.
java $VM_FLAGS --enable-native-access=ALL-UNNAMED --add-modules jdk.incubator.vector -cp "$CP" Search "${1-10000}"
