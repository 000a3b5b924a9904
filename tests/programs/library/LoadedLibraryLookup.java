// flags: --enable-native-access=ALL-UNNAMED
// stress: 20000
// A library that the process has already is found by its bare name, even if it has no file.
import java.lang.foreign.*;

public class LoadedLibraryLookup {
    public static void main(String[] args) {
        System.out.println(SymbolLookup.libraryLookup("linux-vdso.so.1", Arena.global()).find("no_such_function").isPresent());
        System.out.println(SymbolLookup.libraryLookup("libm.so.6", Arena.global()).find("cos").isPresent());
    }
}
