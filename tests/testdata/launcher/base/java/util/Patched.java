package java.util;

/** Is not in the JDK. */
public class Patched {}
