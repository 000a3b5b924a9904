// flags: -Djava.vm.name=given -Djava.vm.version=given -Djava.vm.specification.version=given -Dsun.nio.MaxDirectMemorySize=given
// The properties that identify the VM, or stand for one of its flags, cannot be changed on the command line.
public class ReadOnlyProperties {
    public static void main(String[] args) {
        for (String key : new String[] {"java.vm.name", "java.vm.version", "java.vm.specification.version"}) {
            System.out.println(key + " changed: " + System.getProperty(key).equals("given"));
        }
    }
}
