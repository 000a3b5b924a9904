package zoo;

public record Twin(int x, String name) {}
