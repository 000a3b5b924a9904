/** Prints a sum that any wrong answer about its classes, fields or constants would change. */
public class Pets {
    interface Tame {}
    static class Animal { int legs = 4; int sound() { return 1; } }
    static final class Cat extends Animal { int sound() { return 2; } }
    static class Dog extends Animal implements Tame { int sound() { return 3; } }
    record Collar(int size, Object owner) {}

    static final Object CAT = new Cat(), DOG = new Dog();
    static final Collar COLLAR = new Collar(7, DOG);

    static int score(Animal pet) {
        int score = pet.sound() * pet.legs + COLLAR.size();
        if (CAT instanceof Dog) score += 100;
        if (CAT instanceof Tame) score += 1_000;
        if (COLLAR.owner() instanceof Tame) score += 10_000;
        if (pet instanceof Dog) score += 100_000;
        return score + ((Animal) CAT).sound();
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += score((Animal) (i % 2 == 0 ? CAT : DOG));
        System.out.println(sum);
    }
}
