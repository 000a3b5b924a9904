# ant: a build that compiles in its own VM, packs a jar and forks another.
mkdir src
cat > src/App.java <<'END'
public class App { public static void main(String[] a) { System.out.println(java.util.stream.IntStream.range(0, 100).sum()); } }
END
cat > build.xml <<'END'
<project default="run">
  <target name="run">
    <mkdir dir="out"/>
    <javac srcdir="src" destdir="out" includeantruntime="false"/>
    <jar destfile="app.jar" basedir="out"><manifest><attribute name="Main-Class" value="App"/></manifest></jar>
    <java jar="app.jar" fork="true" failonerror="true" outputproperty="sum"/>
    <checksum file="out/App.class" algorithm="SHA-256" property="digest"/>
    <echo>${sum} ${digest}</echo>
  </target>
</project>
END
# Debian's own script asks for a security manager, which Java 25 refuses.
java -Dant.home=/usr/share/ant -cp "$JARS/ant-launcher.jar" org.apache.tools.ant.launch.Launcher > log
grep echo log
