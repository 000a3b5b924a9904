/** Cannot be launched. */
public class NoMain {}
