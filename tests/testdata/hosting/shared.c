// A JNI library that its host loads first.
int state;

int Java_Hosted_shared(void *env, void *class) { return state; }
