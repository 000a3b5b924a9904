<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>greeting</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.release>21</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <!-- Debian's repository keeps these versions as aliases for whichever it has. -->
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin><artifactId>maven-resources-plugin</artifactId><version>2.6</version></plugin>
      <plugin><artifactId>maven-jar-plugin</artifactId><version>2.4</version></plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId><version>3.1</version>
        <configuration><fork>true</fork></configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId><version>2.12.4</version>
        <configuration><forkCount>1</forkCount><reuseForks>false</reuseForks></configuration>
      </plugin>
    </plugins>
  </build>
</project>
