# libtomcat10-embed-java: a servlet container with its MBeans, and a web application's own class loader.
java -cp "$JARS/tomcat10-embed-core.jar:$JARS/tomcat10-annotations-api.jar" "$SOURCES/Container.java"
