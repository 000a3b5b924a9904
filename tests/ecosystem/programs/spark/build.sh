# Asks Spark's launcher for the flags that spark-submit gives a driver.
echo 'void main() { IO.println(org.apache.spark.launcher.JavaModuleOptions.defaultModuleOptions()); }' >Flags.java
java -cp "$(artifact spark-launcher_2.13)" Flags.java >flags
