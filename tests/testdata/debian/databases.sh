# libderby-java, libxerial-sqlite-jdbc-java: a database that compiles SQL to bytecode, and one in C behind JNI.
export CLASSPATH=$JARS/derby.jar:$JARS/sqlite-jdbc.jar
java "$SOURCES/Database.java" 'jdbc:derby:store;create=true'
java -Djava.library.path=/usr/lib/x86_64-linux-gnu/jni "$SOURCES/Database.java" jdbc:sqlite:store.db
