javac -parameters -processorpath "$LIBS" -cp "$LIBS" -d classes "$SRC"/src/shop/*.java
find classes -type f | LC_ALL=C sort
java -cp "classes:$LIBS" shop.Shop
