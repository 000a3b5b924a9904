package app;

import java.util.Arrays;
import lib.Greeter;

public class Main {
    public static void main(String[] args) {
        Module module = Main.class.getModule();
        System.out.println(Greeter.greeting() + " " + module + " " + Arrays.toString(args));
        System.out.println("java.lang is open: " + Object.class.getModule().isOpen("java.lang", module));
    }
}
