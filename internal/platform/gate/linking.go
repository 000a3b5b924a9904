package gate

import (
	"errors"

	"github.com/ebitengine/purego"
)

// CheckLinking returns an error in a program that is linked statically, where nothing else in this package works.
func CheckLinking() error {
	if _, err := purego.Dlsym(purego.RTLD_DEFAULT, "malloc"); err != nil {
		return errors.New("this program is linked statically, and the JDK's libraries need a dynamically linked glibc: build it without -static")
	}
	return nil
}
