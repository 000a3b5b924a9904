package tests

import "testing"

func TestNativeRebindingTheJDKWarns(t *testing.T) {
	t.Parallel()
	in := invocation{args: append(words("-Xlog:all=warning:stdout:level,tags"), nativeProgram(t, "Rebind")...)}
	if report := troupe(t).run(t, in).mismatch(reference(t, in, 0)); report != "" {
		t.Error(report)
	}
}
