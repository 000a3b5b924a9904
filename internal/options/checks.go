package options

import (
	"cmp"
	"math"
)

func diagnosticFlags() []flag {
	return append(logFlags(), []flag{
		launcherFlag("-Xdiag", "show stack traces for the launcher's errors",
			func(c *commandLine, _ string) { c.pass("-Dsun.java.launcher.diag=true") }),
		vmFlag("-Xcheck:jni, -XX:±CheckJNICalls", "check how native code uses JNI", switchOf(func(o *Options) *bool { return &o.CheckJNI })),
		vmFlag("-XX:±AllowUserSignalHandlers", "keep that check from warning when native code replaces a signal handler of the VM's",
			switchOf(func(o *Options) *bool { return &o.AllowUserSignalHandlers })),
		vmFlag("-XX:GCStress=<n>", "collect at every nth allocation, and check the heap", func(o *Options, value string) (err error) {
			o.GCStress, err = parseInt(value, 0)
			return err
		}),
		vmFlag("-XX:±ShowCodeDetailsInExceptionMessages", "say what was null in a NullPointerException (on)",
			switchOf(func(o *Options) *bool { return &o.HelpfulNullMessages })),
		vmFlag("-XX:±ShowHiddenFrames", "keep the frames of lambdas and method handles in stack traces",
			switchOf(func(o *Options) *bool { return &o.ShowHiddenFrames })),
		vmFlag("-XX:±ShowCarrierFrames", "continue the stack trace of a virtual thread's exception with the frames of its carrier",
			switchOf(func(o *Options) *bool { return &o.ShowCarrierFrames })),
		vmFlag("-XX:MaxJavaStackTraceDepth=<n>", "the most frames in a stack trace (1024); 0 is no limit", func(o *Options, value string) error {
			depth, err := parseInt(value, 0)
			o.MaxTraceDepth = cmp.Or(depth, math.MaxInt32)
			return err
		}),
	}...)
}
