package zoo;

public class Cat extends Hidden implements Animal {
    public int lives = 9;
    public static String breed = "tabby";

    public Cat() {}
    public Cat(int lives) { this.lives = lives; }

    public String speak(int times) { return "meow".repeat(times); }
    public Diet diet() { return Diet.MEAT; }
    @Override public Cat tagged(String tag) { super.tagged(tag); return this; }

    public class Kitten {
        private final int age;
        public Kitten(int age) { this.age = age; }
        public int sum() { return age + lives; }
    }
}

abstract class Hidden extends Animal.Base<String> {
    public long weight = 4;
    public int fromHidden() { return 7; }
    public static int staticFromHidden() { return 8; }
}
