# The JDK's own tools, from the home under test.
cp "$SOURCES/Database.java" .
javac -d classes Database.java
javadoc -quiet -notimestamp -d api Database.java
sha256sum api/Database.html
jar --create --file app.jar --date 2020-01-01T00:00:00Z -C classes .
keytool -genkeypair -keyalg EC -alias me -dname CN=me -keystore keys -storepass secret
jarsigner -keystore keys -storepass secret app.jar me > /dev/null
jarsigner -verify app.jar | grep verified
jdeps --print-module-deps app.jar
jdeprscan app.jar
jimage list --include '**/java/lang/Object.class' "$JAVA_HOME/lib/modules" | tail -1
echo 'System.out.println(Stream.of(3, 1, 2).sorted().toList())' | jshell -J-Djava.util.prefs.userRoot=. -
