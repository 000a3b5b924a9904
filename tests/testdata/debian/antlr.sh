# antlr4: generates a parser, which is then compiled and run.
cat > Sum.g4 <<'END'
grammar Sum;
e: e ('*'|'/') e | e ('+'|'-') e | N | '(' e ')';
N: [0-9]+;
W: [ \n]+ -> skip;
END
antlr4 -visitor Sum.g4
sha256sum ./*.java
export CLASSPATH=.:$JARS/antlr4.jar:$JARS/antlr4-runtime.jar:$JARS/treelayout.jar
javac ./*.java
echo '1 + 2 * (3 - 4) / 5' | java org.antlr.v4.gui.TestRig Sum e -tree
