// Static is a host that its test links statically. It prints the error of New.
package main

import (
	"context"
	"fmt"

	"github.com/troupe-vm/troupe"
)

func main() {
	_, err := troupe.New(context.Background())
	fmt.Println(err)
}
