// Findjdk prints the directory of the JDK that Troupe would run, so that the
// build scripts need no search of their own.
package main

import (
	"fmt"
	"os"

	"github.com/troupe-vm/troupe/internal/jdk"
)

func main() {
	home, err := jdk.Find()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(home.Dir)
}
