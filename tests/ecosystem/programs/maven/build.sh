mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.11.0:unpack \
	-Dartifact=org.apache.maven:apache-maven:3.9.16:tar.gz:bin -DoutputDirectory=.
mv apache-maven-* maven

# One build fetches the plugins, so that the test can run offline.
cp -R "$SRC/src" .
maven/bin/mvn --batch-mode --quiet verify
