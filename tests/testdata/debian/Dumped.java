import java.io.File;
import java.util.*;
import org.graalvm.visualvm.lib.jfluid.heap.*;

public class Dumped {
    public static void main(String[] args) throws Exception {
        Patient.fill();
        Patient.tangle();
        new ProcessBuilder("jmap", "-dump:live,file=heap.hprof", "" + ProcessHandle.current().pid()).start().waitFor();
        Heap heap = HeapFactory.createHeap(new File("heap.hprof"));
        JavaClass samples = heap.getJavaClassByName("Patient$Sample");
        var first = (Instance) heap.getJavaClassByName("Patient").getValueOfStaticField("samples");
        System.out.println(samples.getInstancesCount() + " samples, the first " + first.getValueOfField("number") + " " + first.getValueOfField("wide"));
        System.out.println("it retains the rest " + (first.getRetainedSize() > 1234 * first.getSize()));
        System.out.println("roots " + heap.getJavaClassByName("Patient$Right").getInstances().stream().map(Instance::isGCRoot).toList());
        System.out.println("in a virtual thread's frame too " + heap.getJavaClassByName("Patient$Left").getInstances().stream().allMatch(i -> i.getNearestGCRootPointer() != null));
        System.out.println("java " + heap.getSystemProperties().getProperty("java.specification.version"));
        for (GCRoot root : heap.getGCRoots())
            if (root instanceof ThreadObjectGCRoot thread && thread.getStackTrace() != null)
                Arrays.stream(thread.getStackTrace()).filter(f -> f.getMethodName().equals("nested")).forEach(System.out::println);
    }
}
