// Troupe runs Java programs, and takes the same command line as java.
//
// Usage:
//
//	troupe [options] <main class> [arguments]
//	troupe [options] -jar <file> [arguments]
//	troupe [options] -m <module>[/<main class>] [arguments]
//	troupe [options] <source file>.java [arguments]
//	troupe jdk <directory>
//	troupe bundle -o <file> [options] -jar <file>
//
// troupe jdk makes a Java home whose java, javac and other commands run on Troupe.
// troupe bundle makes one executable of a program, which runs with no JDK.
//
// It needs an installed JDK 25 for the class library. Run troupe --help for the options.
package main

import (
	"os"

	"github.com/troupe-vm/troupe/internal/launcher"
)

func main() { os.Exit(launcher.Run(os.Args[1:])) }
