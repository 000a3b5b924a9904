import java.util.concurrent.TimeUnit;

/** An edited switch on an enum takes the right case, though javac has numbered its cases afresh. */
public class Enums {
    static void expect(String want) {
        for (int i = 0; i < 100; i++) {
            Swap.expect("the cases", want, () -> Switches.name(Thread.State.NEW), () -> Switches.name(Thread.State.BLOCKED),
                () -> Switches.name(Thread.State.WAITING), () -> Switches.name(TimeUnit.DAYS), () -> Switches.name(TimeUnit.HOURS));
        }
    }

    public static void main(String[] args) throws Exception {
        Class<?> tables = Class.forName("Switches$1");
        expect("new blocked other none none");
        Swap.to(2, Switches.class, tables);
        expect("new other waiting days other");
        Swap.to(1, Switches.class, tables);
        expect("new blocked other none none");

        Swap.expect("a constant in the middle", "1 UnsupportedOperationException", () -> Reordered.LAST.ordinal(), () -> {
            Swap.to(2, Reordered.class);
            return "accepted";
        });
        Appended.values();
        Swap.to(2, Appended.class);
        System.out.println("all is as expected");
    }
}
