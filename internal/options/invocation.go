package options

// ParseInvocation reads the options that a C program gives JNI_CreateJavaVM, one flag to a string, and
// the environment variables that add to them. The Launch has only Options and Warnings.
func ParseInvocation(flags []string, ignoreUnrecognized bool, getenv func(string) string) (*Launch, error) {
	c := &commandLine{Launch: Launch{Options: Default()}, table: newTable()}
	c.Options.InLocale, c.Options.ignoreUnknown = true, ignoreUnrecognized
	if path := getenv("CLASSPATH"); path != "" {
		c.pass("-D" + classPathKey + "=" + path)
	}
	for _, word := range flags {
		arg, err := c.table.parse(word, new(wordReader))
		if err != nil || arg.flag != nil && arg.flag.launch != nil {
			arg = argument{text: word} // as on HotSpot, the VM does not know the launcher's options, such as -cp
		}
		c.vmArgs = append(c.vmArgs, arg)
	}
	return c.finish(getenv)
}
