import com.sun.tools.attach.*;
import java.io.*;
import java.lang.management.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import javax.management.remote.*;

/** Starts Patient with the given command, and does to it what jps, jcmd, jstack, jmap, jinfo and jconsole do. */
public class Operator {
    static VirtualMachine vm;

    static String ask(String operation, Object... args) throws Exception {
        try (var in = (InputStream) vm.getClass().getMethod("executeCommand", String.class, Object[].class).invoke(vm, operation, args)) {
            var reply = new ByteArrayOutputStream();
            in.transferTo(reply); // readAllBytes reads at an offset, which libattach gets wrong
            return reply.toString();
        } catch (java.lang.reflect.InvocationTargetException e) {
            return e.getCause().getClass().getSimpleName() + ": " + e.getCause().getMessage().replaceAll("(Unknown diagnostic command).*", "$1") + "\n";
        }
    }

    static void show(String text) {
        System.out.println(text.strip().replaceAll("0x\\p{XDigit}+", "0x").replaceAll("\\[\\d+ bytes in .* secs]", ""));
    }

    static void showThreads(String dump) {
        String[] parts = dump.split("(?=Found one)");
        show(Stream.of(parts[0].split("\n(?=\")")).filter(t -> t.startsWith("\"p-"))
                .map(t -> t.replaceAll("#\\d+ \\[\\d+]|(os_prio|cpu|elapsed|nid)=\\S+", "").replaceAll("(?s)JNI global.*", "")).collect(Collectors.joining()));
        show(parts[1]);
    }

    static void attempt(Patient.Work work) {
        try { work.run(); } catch (Exception e) { show(e.getClass().getSimpleName()); }
    }

    static void commands() throws Exception {
        showThreads(ask("threaddump", "-l"));
        for (String histogram : List.of(ask("inspectheap", "-live"), ask("jcmd", "GC.class_histogram -all")))
            histogram.lines().filter(line -> line.endsWith("Patient$Sample")).forEach(line -> show(line.strip().split(" +")[1] + " samples"));
        for (String command : List.of("GC.run", "GC.run now", "GC.run_finalization", "GC.finalizer_info", "No.such", "GC.heap_dump", "GC.heap_dump -gz=12 x",
                "GC.heap_dump /absent/x", "Thread.print -x", "VM.uptime 'open", "help No.such", "VM.set_flag MaxHeapSize 1", "VM.set_flag Absent 1",
                "VM.set_flag HeapDumpPath \"a b\"", "VM.set_flag HeapDumpPath", "VM.set_flag HeapDumpGzipLevel x",
                "VM.class_hierarchy Patient$Left", "ManagementAgent.status"))
            show(command + ": " + ask("jcmd", command));
        show(ask("setflag", "HeapDumpOnOutOfMemoryError", "1") + ask("setflag", "MaxHeapSize", "1") + ask("absent"));
        for (String flag : List.of("HeapDumpPath", "HeapDumpOnOutOfMemoryError", "MaxHeapSize", "ErrorFile", "CreateCoredumpOnCrash", "Absent")) show(ask("printflag", flag));
        show(ask("jcmd", "VM.flags").contains("-XX:MaxHeapSize=67108864 ") + " " + ask("jcmd", "VM.command_line").contains("java_command: Patient tangled\n"));
        for (String command : List.of("help", "help -all", "help GC.heap_dump", "VM.version", "VM.uptime -date", "VM.info", "VM.flags -all", "VM.dynlibs", "GC.heap_info",
                "VM.classloader_stats", "VM.classloaders show-classes", "Compiler.codecache", "Compiler.codelist", "Thread.vthread_scheduler", "Thread.print -e"))
            if (ask("jcmd", command).matches("(?s)|\\w+Exception: .*")) show(command + " fails");
    }

    static void files() throws Exception {
        show(ask("dumpheap", "live.hprof", "-live") + ask("jcmd", "GC.heap_dump live.hprof") + ask("jcmd", "GC.heap_dump -all -gz=1 all.gz"));
        show(new Hprof("live.hprof").summary() + "\n" + new Hprof("all.gz").summary());
        ask("jcmd", "Thread.dump_to_file threads.txt");
        Stream.of(Files.readString(Path.of("threads.txt")).split("\n\n")).filter(t -> t.matches("(?s)#\\d+ \"p-(a|b|waiter|virtual)\".*"))
                .map(t -> t.replaceAll("^#\\d+|@\\p{XDigit}+| \\d{4}-\\S+Z", "")).sorted().forEach(Operator::show);
    }

    static void agents() throws Exception {
        vm.loadAgent("agent.jar", "hello");
        show(vm.getSystemProperties().getProperty("colour") + " " + vm.getSystemProperties().getProperty("agent"));
        attempt(() -> vm.loadAgent("absent.jar"));
        attempt(() -> vm.loadAgentLibrary("absent"));
        attempt(() -> vm.loadAgentLibrary("zip"));
        try (var client = JMXConnectorFactory.connect(new JMXServiceURL(vm.startLocalManagementAgent()))) {
            var threads = ManagementFactory.getPlatformMXBean(client.getMBeanServerConnection(), ThreadMXBean.class);
            show(Stream.of(threads.getThreadInfo(threads.findDeadlockedThreads())).map(ThreadInfo::getThreadName).sorted().toList().toString());
        }
    }

    public static void main(String[] args) throws Exception {
        var command = new ArrayList<>(List.of(args));
        command.addAll(List.of("-Xmx64m", "-Dcolour=blue", "-Djava.rmi.server.hostname=127.0.0.1", "-cp", System.getProperty("java.class.path"), "Patient", "tangled"));
        Process patient = new ProcessBuilder(command).redirectError(new File("errors")).start();
        String pid = "" + patient.pid();
        try {
            show(patient.inputReader().readLine());
            vm = VirtualMachine.attach(pid);
            var counters = sun.jvmstat.monitor.MonitoredHost.getMonitoredHost("localhost").getMonitoredVm(new sun.jvmstat.monitor.VmIdentifier(pid));
            show(sun.jvmstat.monitor.MonitoredVmUtil.commandLine(counters) + " " + sun.jvmstat.monitor.MonitoredVmUtil.isAttachable(counters));
            commands();
            files();
            agents();
            while ((long) counters.findByName("sun.gc.collector.1.invocations").getValue() < 3) Thread.sleep(10);
            show("address " + counters.findByName("sun.management.JMXConnectorServer.address").getValue().toString().startsWith("service:jmx:rmi:"));
            patient.getOutputStream().close();
            show("status " + patient.waitFor() + ", warned " + Files.readString(Path.of("errors")).contains("WARNING: A Java agent has been loaded dynamically"));
            show("left " + Files.exists(Path.of("/tmp/.java_pid" + pid)) + " " + Files.exists(Path.of("/tmp/hsperfdata_" + System.getProperty("user.name"), pid)));
        } finally {
            patient.destroyForcibly();
        }
    }
}
