// A library that needs plugin.c.
int plugin_answer(void);

int client_answer(void) { return plugin_answer() + 1; }
