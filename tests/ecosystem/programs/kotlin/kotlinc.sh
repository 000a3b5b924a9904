# Compiles the given sources into classes/, with the flags of the kotlinc script, and prints the digest of what it wrote.
libraries=$(artifact kotlin-stdlib):$(artifact kotlinx-coroutines-core-jvm)
java $VM_FLAGS -Xmx512M -Xms128M --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow \
	-cp "$LIBS" org.jetbrains.kotlin.cli.jvm.K2JVMCompiler -no-stdlib -no-reflect -cp "$libraries" -d classes "$@"
find classes -name '*.class' | sort | xargs -d '\n' cat | sha256sum
