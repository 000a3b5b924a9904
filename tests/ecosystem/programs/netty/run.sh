java --enable-native-access=ALL-UNNAMED -cp "$CP" Transports
