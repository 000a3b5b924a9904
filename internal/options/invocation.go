package options

import (
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/jdk/jimage"
)

// ParseInvocation reads the options that a C program gives JNI_CreateJavaVM, one flag to a string, and those that
// the environment and the home's run-time image add. The Launch has only Options, Warnings, and what
// -Xinternalversion and -Xlog:help set.
func ParseInvocation(home jdk.Home, flags []string, ignoreUnrecognized bool, getenv func(string) string) (_ *Launch, err error) {
	c := &commandLine{Launch: Launch{Options: Default()}, table: newTable()}
	c.Options.JavaHome, c.Options.InLocale, c.Options.ignoreUnknown = home.Dir, true, ignoreUnrecognized
	if c.linkedArgs, err = c.readLinkedOptions(home); err != nil {
		return nil, fmt.Errorf("in the options that jlink has stored in %s: %w", home.Modules(), err)
	}
	if path := getenv("CLASSPATH"); path != "" {
		c.Options.define(classPathKey, path)
	}
	for _, word := range flags {
		arg, err := c.table.parse(word, new(wordReader))
		if word == "-Xinternalversion" || word == "-Xlog:help" { // the JDK's launcher leaves these to the VM
			if err := arg.flag.launch(c, ""); err != nil {
				return nil, err
			}
			continue
		}
		if err != nil || arg.flag != nil && arg.flag.launch != nil {
			arg = argument{text: word} // as on HotSpot, the VM does not know the launcher's options, such as -cp
		}
		c.vmArgs = append(c.vmArgs, arg)
	}
	return c.finish(getenv)
}

// readLinkedOptions returns the flags of jlink --add-options.
func (c *commandLine) readLinkedOptions(home jdk.Home) ([]argument, error) {
	image, err := jimage.Open(home.Modules())
	if err != nil {
		return nil, err
	}
	resource, _, err := image.Find("java.base", "jdk/internal/vm/options")
	text := string(resource)
	if err := errors.Join(err, image.Close()); err != nil {
		return nil, err
	}
	words, err := splitVariable(text)
	if err != nil {
		return nil, err
	}
	return c.table.parseAll(words)
}
