keytool -genkeypair -keyalg EC -dname CN=localhost -ext san=dns:localhost -keystore keys.p12 -storepass throwaway >&2
java --enable-native-access=ALL-UNNAMED -cp "$CP" Calls keys.p12 throwaway
