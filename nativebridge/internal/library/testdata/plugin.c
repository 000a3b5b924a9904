// A library from outside the JDK. It loads only if it is bound lazily.
int defined_nowhere(void);

int never_called(void) { return defined_nowhere(); }

int plugin_answer(void) { return 42; }
