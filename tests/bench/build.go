package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/tests/internal/javaproc"
)

// harness is the directory, beside the suites, that they are built against.
const harness = "harness"

// classesJar has a suite's classes too, since HotSpot's AOT cache takes no folder on the class path.
const classesJar = "classes.jar"

// builds holds the output directory of the harness and of each suite.
type builds map[string]string

// environment gives both VMs the same JDK, locale and zone, and none of the user's options.
func environment(home jdk.Home) []string {
	return append(javaproc.Environment(), "JDK="+home.Dir, "JAVA_HOME="+home.Dir)
}

func buildAll(ctx context.Context, home jdk.Home, root, cache string, chosen []benchmark) (builds, error) {
	if err := checkPackages(ctx, chosen); err != nil {
		return nil, err
	}
	root, rootErr := filepath.Abs(root)
	cache, cacheErr := filepath.Abs(cache)
	if err := errors.Join(rootErr, cacheErr, os.MkdirAll(cache, 0o777)); err != nil {
		return nil, err
	}
	names, built := []string{harness}, builds{}
	for _, b := range chosen {
		names = append(names, b.suite())
	}
	for _, name := range slices.Compact(names) {
		out, err := build(ctx, home, filepath.Join(root, name), cache, built[harness])
		if err != nil {
			return nil, fmt.Errorf("build %s: %w", name, err)
		}
		built[name] = out
	}
	return built, nil
}

// checkPackages fails before the first run, and not an hour into it.
func checkPackages(ctx context.Context, chosen []benchmark) error {
	var missing []string
	for _, b := range chosen {
		for _, name := range b.directive("apt") {
			// Without dpkg, the files may have come from elsewhere.
			if _, absent := errors.AsType[*exec.ExitError](exec.CommandContext(ctx, "dpkg", "-s", name).Run()); absent {
				missing = append(missing, name)
			}
		}
	}
	if missing != nil {
		return fmt.Errorf("these benchmarks need: apt-get install %s", strings.Join(missing, " "))
	}
	return nil
}

// digestFiles writes the name and content of each file under dir to digest, and returns their paths.
func digestFiles(digest io.Writer, dir string) (files []string, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		fmt.Fprintf(digest, "%s\n%s", strings.TrimPrefix(path, dir), content)
		files = append(files, path)
		return err
	})
	return files, err
}

// build compiles a suite against the harness, or the harness if that is "", unless the cache has it.
func build(ctx context.Context, home jdk.Home, dir, cache, against string) (string, error) {
	digest := sha256.New()
	fmt.Fprintln(digest, home, against, classesJar)
	files, err := digestFiles(digest, dir)
	if err != nil {
		return "", err
	}
	out := filepath.Join(cache, fmt.Sprintf("%s-%.8x", filepath.Base(dir), digest.Sum(nil)))
	if _, err := os.Stat(out); err == nil {
		return out, nil
	}
	draft, err := os.MkdirTemp(cache, "draft")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	steps, err := buildSteps(home, files, against)
	if err != nil {
		return "", err
	}
	for _, step := range steps {
		cmd := exec.CommandContext(ctx, step[0], step[1:]...)
		cmd.Dir, cmd.Env = draft, environment(home)
		if said, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", step[0], err, said)
		}
	}
	if err := os.Rename(draft, out); !errors.Is(err, fs.ErrExist) { // otherwise another run has built it meanwhile
		return out, err
	}
	return out, nil
}

func buildSteps(home jdk.Home, files []string, against string) (steps [][]string, err error) {
	var sources, flags []string
	for _, path := range files {
		switch stem, isC := strings.CutSuffix(filepath.Base(path), ".c"); {
		case filepath.Ext(path) == ".java":
			variants, err := read(path)
			if err != nil {
				return nil, err
			}
			sources, flags = append(sources, path), append(flags, variants[0].directive("javac")...)
		case isC && against == "":
			steps = append(steps, []string{"gcc", "-O2", "-o", stem, path})
		case isC:
			include := "-I" + filepath.Join(home.Dir, "include")
			steps = append(steps, []string{"gcc", "-O2", "-shared", "-fPIC", "-pthread", include, include + "/linux", "-o", "lib" + stem + ".so", path})
		case stem == "build.sh":
			steps = append(steps, []string{"bash", "-e", path})
		}
	}
	if sources != nil {
		steps = append(steps, slices.Concat([]string{home.Tool("javac"), "-J-XX:TieredStopAtLevel=1", "-nowarn", "-cp", against, "-d", "."}, flags, sources))
		steps = append(steps, []string{"sh", "-c", `"$JDK/bin/jar" --create --file ` + classesJar + " *.class"})
	}
	return steps, nil
}
