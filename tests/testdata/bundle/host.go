// Host runs Probe from a bundle, in two VMs at once.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/troupe-vm/troupe"

	"host/java"
)

func main() {
	ctx := context.Background()
	for range 2 {
		vm, err := troupe.New(ctx, java.Option(), troupe.WithOptions("-Xshareclasses:verbose"))
		if err != nil {
			log.Fatal(err)
		}
		defer vm.Close(ctx)
		report, err := vm.CallStatic(ctx, "Probe", "report")
		if err != nil {
			log.Fatalf("%+v", err)
		}
		fmt.Println(report)
	}
}
