import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;

/** Launches Debuggee on the VM and with the flags of its arguments, and debugs it as an IDE would. */
public class Session {
    static VirtualMachine vm;
    static EventRequestManager requests;
    static ThreadReference thread;

    static Event next(EventRequest request) throws Exception {
        request.enable();
        vm.resume();
        Event event = vm.eventQueue().remove().eventIterator().next();
        requests.deleteEventRequest(request);
        if (event instanceof LocatableEvent e) thread = e.thread();
        return event;
    }

    static void show(String what) throws Exception {
        StackFrame frame = thread.frame(0);
        var names = new TreeSet<String>();
        if (frame.location().lineNumber() > 0) for (LocalVariable v : frame.visibleVariables()) names.add(v.name() + (v.typeName().equals("int") && thread.isVirtual() ? "=" + frame.getValue(v) : ""));
        System.out.println(what + ": " + thread.name() + " in " + frame.location().method().name() + ":" + frame.location().lineNumber() + " " + names);
    }

    static void breakIn(ReferenceType type, String method) throws Exception {
        next(requests.createBreakpointRequest(type.methodsByName(method).getFirst().location()));
        show("breakpoint");
    }

    static void step(int depth) throws Exception {
        StepRequest request = requests.createStepRequest(thread, StepRequest.STEP_LINE, depth);
        for (String library : List.of("java.*", "jdk.*", "sun.*")) request.addClassExclusionFilter(library);
        next(request);
        show("step");
    }

    public static void main(String[] args) throws Exception {
        var connector = Bootstrap.virtualMachineManager().listeningConnectors().stream().filter(c -> c.name().endsWith("SocketListen")).findFirst().get();
        var settings = connector.defaultArguments();
        settings.get("localAddress").setValue("127.0.0.1");
        settings.get("timeout").setValue("60000");
        String listening = connector.startListening(settings);
        var command = new ArrayList<>(List.of(args));
        command.addAll(List.of("-Xrunjdwp:transport=dt_socket,address=127.0.0.1" + listening.substring(listening.lastIndexOf(':')),
            "-cp", System.getProperty("java.class.path"), "Debuggee"));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        try {
            vm = connector.accept(settings);
            debug();
            process.inputReader().lines().forEach(System.out::println);
            System.out.println("status " + process.waitFor());
        } finally {
            process.destroyForcibly();
        }
    }

    static void debug() throws Exception {
        vm.eventQueue().remove();
        requests = vm.eventRequestManager();
        var prepare = requests.createClassPrepareRequest();
        prepare.addClassFilter("Debuggee");
        var type = (ClassType) ((ClassPrepareEvent) next(prepare)).referenceType();

        breakIn(type, "nap");
        step(StepRequest.STEP_OVER);
        step(StepRequest.STEP_OVER); // the thread unmounts meanwhile
        thread.frame(0).setValue(thread.frame(0).visibleVariableByName("before"), vm.mirrorOf(50));
        step(StepRequest.STEP_OVER);
        step(StepRequest.STEP_INTO);
        var items = (ObjectReference) type.getValue(type.fieldByName("ITEMS"));
        Method text = items.referenceType().methodsByName("toString", "()Ljava/lang/String;").getFirst();
        System.out.println(items.invokeMethod(thread, text, List.of(), ObjectReference.INVOKE_SINGLE_THREADED));
        step(StepRequest.STEP_OUT);

        breakIn(type, "warm");
        breakIn(type, "weigh");
        var item = (ObjectReference) thread.frame(0).getArgumentValues().getFirst();
        System.out.println(item.referenceType().instances(0).size() + " items, " + vm.instanceCounts(List.of(item.referenceType()))[0]);
        System.out.println(item.referringObjects(0).stream().map(o -> o.referenceType().name()).toList());
        var read = (WatchpointEvent) next(requests.createAccessWatchpointRequest(item.referenceType().fieldByName("price")));
        System.out.println("read " + read.valueCurrent() + " in " + read.location().method().name());
        step(StepRequest.STEP_OUT);
        step(StepRequest.STEP_OUT);
        for (ThreadReference t : vm.allThreads()) if (t.name().equals("main")) System.out.println(t.status() + " " + t.isSuspended() + " " + t.frameCount());

        type.setValue(type.fieldByName("spinning"), vm.mirrorOf(false));
        var thrown = (ExceptionEvent) next(requests.createExceptionRequest(null, false, true));
        show(thrown.exception().referenceType().name());
        vm.dispose();
    }
}
