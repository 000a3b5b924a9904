. "$SRC/kotlinc.sh" "$SRC/kotlin"
java -cp "classes:$libraries" orders.OrdersKt
