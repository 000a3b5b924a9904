# liblucene8-java: a search index in mapped files, merged by background threads.
java -cp "$(echo "$JARS"/lucene-core-8*.jar)" "$SOURCES/Lucene.java"
