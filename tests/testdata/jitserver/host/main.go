// This host starts a VM with the options that it is given.
package main

import (
	"context"
	"log"
	"os"

	"github.com/troupe-vm/troupe"
)

func main() {
	if _, err := troupe.New(context.Background(), troupe.WithOptions(os.Args[1:]...)); err != nil {
		log.Fatal(err)
	}
}
