javac -processorpath "$LIBS" -cp "$LIBS" -d classes "$SRC"/src/*.java
sha256sum classes/*
java -cp classes Orders
java -jar "$(artifact lombok)" delombok --print --format generateDelombokComment:skip "$SRC/src" | sha256sum
