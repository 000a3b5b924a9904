# Whatever is installed: loads, verifies and links every class in every jar.
java "$SOURCES/LinkAll.java" $(find "$JARS" -name '*.jar' -type f | sort)
