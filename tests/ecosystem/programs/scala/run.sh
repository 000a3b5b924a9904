# The heap's sizes are those of the scalac script.
mkdir classes
java -Xmx768m -Xms768m -cp "$LIBS" dotty.tools.dotc.Main -usejavacp -sourceroot "$SRC" -d classes "$SRC"/src/*.scala
sha256sum classes/*
java -cp "classes:$LIBS" run
