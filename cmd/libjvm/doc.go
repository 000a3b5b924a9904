//go:build libjvm

// Libjvm is Troupe as libjvm.so, the library through which a C program hosts Java. See docs/hosting.md.
//
// It is the one part of Troupe that needs cgo and gcc, and it needs its own options
// for the linker. So it has the build tag libjvm, and scripts/build-libjvm builds it.
//
//	invocation.c     the three JNI_ functions. Its essay says when Go's runtime starts
//	exports_amd64.S  the functions that the JDK's libraries import, and the entry point
//	link.ld          the linker script
//	main.go          passes all of that to package launcher, which has the Host
package main
