/** Starts from an instance method that takes no arguments. */
class Echo {
    String greeting = "hello ";

    void main() {
        IO.println(greeting + IO.readln());
    }
}
