# Makes the executable jar, and the layout with plain jars that an AOT cache needs.
mkdir target
cp -R classes target
mvn --batch-mode --quiet jar:jar spring-boot:repackage -Dstart-class=shop.Shop
mv target/spring-boot-1.jar shop.jar
java -Djarmode=tools -jar shop.jar extract --destination extracted
