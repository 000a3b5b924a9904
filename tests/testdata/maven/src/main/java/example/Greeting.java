package example;

public record Greeting(String name) {
    public String text() { return "Hello, " + name; }

    public static void main(String[] args) { System.out.println(new Greeting(args[0]).text()); }
}
