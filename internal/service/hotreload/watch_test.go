package hotreload

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// After each change to the folders, a write to the class path's p/q must be seen under its right name.
func TestWritesAreSeenAfterFoldersChange(t *testing.T) {
	const layout = `mkdir -p real/classes/p/q real/classes/other/q outside/p/q next/classes/p/q; ln -s real build`
	for name, script := range map[string]string{
		"renamed":              "cd real/classes; rm -r p; mv other p",
		"renamed and back":     "cd real/classes; mv p aside; mv aside p",
		"moved in":             "rm -r real/classes/p; mv outside/p real/classes/p",
		"moved out and back":   "mv real/classes/p outside/moved; mv outside/moved real/classes/p",
		"moved out, recreated": "mv real/classes/p outside/moved; mkdir -p real/classes/p/q",
		"replaced":             "cd real/classes; mv p p.old; mv other p",
		"renamed over":         "cd real/classes; rmdir p/q; mv -T other p",
		"recreated":            "rm -r real; mkdir -p real/classes/p/q",
		"root replaced":        "mv real/classes real/old; mv outside real/classes",
		"parent replaced":      "mv real old; mv next real",
		"link changed":         "ln -sfn next build",
		"linked":               "rm -r real/classes/p; ln -s ../../outside/p real/classes/p",
		"linked, then made":    "rm -r real/classes/p; ln -s ../../later real/classes/p; mkdir -p later/q",
		"linked twice":         "rm -r real/classes/p outside/p/q; ln -s ../../outside/p real/classes/p; ln -s ../../next outside/p/q",
		"linked in a loop":     "rm -r real/classes/p; ln -s ../../outside/p real/classes/p; ln -s ../../real outside/p/a; ln -s . outside/p/b",
		"exchanged":            "",
	} {
		for pace, lagging := range map[string]bool{"prompt": false, "lagging": true} {
			t.Run(name+", "+pace, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				shell(t, dir, layout)
				classes := filepath.Join(dir, "build/classes")
				w, err := newWatcher([]string{classes}, func(err error) { t.Error(err) })
				check(t, err)
				defer w.events.Close()
				builds := make(chan map[classFile]bool, 100)
				run := func() { w.run(func(files map[classFile]bool) { builds <- files }) }
				if !lagging {
					go run()
				}
				if script == "" {
					check(t, unix.Renameat2(unix.AT_FDCWD, classes+"/p", unix.AT_FDCWD, classes+"/other", unix.RENAME_EXCHANGE))
				}
				shell(t, dir, script)
				if lagging {
					go run()
				}
				// The first may be found as the folders are searched. The second needs a watch.
				for _, relative := range []string{"p/q/First.class", "p/q/Second.class"} {
					check(t, os.WriteFile(filepath.Join(classes, relative), nil, 0o600))
					for seen := false; !seen; {
						select {
						case files := <-builds:
							seen = files[classFile{classes, relative}]
						case <-time.After(time.Minute):
							t.Fatalf("%s is not seen", relative)
						}
					}
				}
			})
		}
	}
}
