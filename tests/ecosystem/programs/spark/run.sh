SPARK_LOCAL_IP=127.0.0.1 java $VM_FLAGS -Xmx1g "@$OUT/flags" -cp "$LIBS" org.apache.spark.deploy.SparkSubmit --master 'local[2]' \
	--conf spark.driver.bindAddress=127.0.0.1 --conf spark.driver.host=127.0.0.1 --conf spark.ui.enabled=false \
	--conf spark.local.dir="$PWD/scratch" --class Sales "$OUT/app.jar" "${1-100000}"
