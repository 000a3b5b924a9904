class SubjectWork {
    static int field;
    static int stopped(int n) { return n + 1; }
    static int watched() { return field; }
    static int bystander(int n) { return n * 3; }
}

/** Marks, between the lines of -Xjit:verbose, what a debugger is about to do. */
public class Compiled extends Tool {
    public static void main(String[] args) throws Exception {
        enable(COMPILED, true, null);
        for (int i = 0; i < 1000; i++) SubjectWork.bystander(SubjectWork.stopped(SubjectWork.watched()));
        while (count(COMPILED) < 3) Thread.sleep(1);

        System.err.println("== stepping");
        Thread t = new Thread(() -> {
            for (int event : new int[] {STEP, ENTRY, EXIT, EXCEPTION}) enable(event, true, Thread.currentThread());
            SubjectWork.bystander(1);
        });
        t.start();
        t.join();
        System.err.println("== breakpoint");
        breakpoint(method(SubjectWork.class, "stopped"), 0, true);
        System.err.println("== watchpoint");
        watch(SubjectWork.class.getDeclaredField("field"), true);
        System.err.println("== cleared");
        breakpoint(method(SubjectWork.class, "stopped"), 0, false);
        for (int i = 0; i < 1000; i++) SubjectWork.stopped(i);
    }
}
