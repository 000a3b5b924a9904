<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>troupe.ecosystem</groupId>
  <artifactId>scala</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.scala-lang</groupId>
      <artifactId>scala3-compiler_3</artifactId>
      <version>3.9.0</version>
    </dependency>
  </dependencies>
</project>
