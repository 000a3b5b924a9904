# checkstyle: static analysis, configured by reflection from XML.
cp "$SOURCES/Lucene.java" Sample.java
sed -i 's/var /Object /' Sample.java
checkstyle -c /sun_checks.xml Sample.java | sed "s|$PWD||"
