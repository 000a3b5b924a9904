package zoo;

import java.util.List;

/** Anything that lives in a {@link Zoo}. */
public interface Animal extends Comparable<Animal> {
    int LEGS = 4;

    /**
     * Makes a sound.
     *
     * @param times how often
     * @return the sound
     */
    String speak(int times) throws Zoo.ClosedException;

    Diet diet();

    default String greeting() { return "hello"; }

    @Override
    default int compareTo(Animal other) { return diet().compareTo(other.diet()); }

    /** What an animal eats. */
    enum Diet implements Labelled {
        /** Only plants. */
        PLANTS("greens"),
        MEAT("steak") {
            @Override public String label() { return "raw"; }
        };

        public final String name;

        Diet(String name) { this.name = name; }

        public String label() { return name; }
    }

    interface Labelled { String label(); }

    abstract class Base<T> {
        public T tag;
        public T tag() { return tag; }
        public Base<T> tagged(T tag) { this.tag = tag; return this; }
        public List<T> tags() { return List.of(tag, tag); }
    }
}
