/* Additions to the default linker script. Go does not watch this file, so remove the library after a change. */

/* invocation.c calls Go's constructor, and the dynamic loader must not. */
SECTIONS {
	.go_constructor : { HIDDEN(go_constructor = .); KEEP(*/go.o(.init_array)) }
} INSERT BEFORE .init_array;
ASSERT(SIZEOF(.go_constructor) == 8, "Go's linker has not given the library exactly one constructor");

/* The JDK's libraries, and programs that were linked against HotSpot, ask for this version. */
VERSION {
	SUNWprivate_1.1 { global: JNI_*; JVM_*; jio_*; local: *; };
}
