package options

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type env map[string]string

func (e env) parse(line string) (*Launch, error) {
	return ParseCommandLine(strings.Fields(line), func(name string) string { return e[name] })
}

func (e env) mustParse(t *testing.T, line string) *Launch {
	t.Helper()
	l, err := e.parse(line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return l
}

func propertyOf(l *Launch, key string) string {
	value, _ := l.Options.Property(key)
	return value
}

// inDirWith moves the test to a new directory that holds files.
func inDirWith(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWhatToRun(t *testing.T) {
	inDirWith(t, map[string]string{
		"a.jar": "", "S.java": "", "U.JAVA": "", "script": "", "lib/b.JAR": "", "lib/c.zip": "", "lib/deep/d.jar": "",
		"args": "-cp x\r\nMain\r\n@args", "empty": "",
	})
	type program struct {
		mode                  Mode
		what, args, classPath string
	}
	for line, want := range map[string]program{
		"Main -version *":              {ModeClass, "Main", "-version *", "."},
		"-cp a --class-path=b Main":    {ModeClass, "Main", "", "b"},
		"-cp lib/*:*:no/*::*.jar Main": {ModeClass, "Main", "", "lib/b.JAR:a.jar:no/*::*.jar"},
		"-Djava.class.path=d Main":     {ModeClass, "Main", "", "d"},
		"-cp x -jar -ea a.jar y":       {ModeJar, "a.jar", "y", "a.jar"},
		"-m app/a.Main -x":             {ModeModule, "app/a.Main", "-x", ""},
		"--module=app -x":              {ModeModule, "app", "-x", ""},
		"S.java x":                     {ModeSource, sourceLauncher, "S.java x", "."},
		"--source 21 script":           {ModeSource, sourceLauncher, "script", "."},
		"U.JAVA":                       {ModeSource, sourceLauncher, "U.JAVA", "."},
		"Absent.java":                  {ModeClass, "Absent.java", "", "."},
		"@empty @args @absent":         {ModeClass, "Main", "@args @absent", "x"},
		"@@Main":                       {ModeClass, "@Main", "", "."},
		"--disable-@files @args":       {ModeClass, "@args", "", "."},
		"-version Main":                {ModeNone, "", "", ""},
	} {
		l := env{}.mustParse(t, line)
		expect(t, line, program{l.Mode, l.What, strings.Join(l.Args, " "), propertyOf(l, "java.class.path")}, want)
		expect(t, "command of "+line, propertyOf(l, "sun.java.command"), strings.TrimSpace(want.what+" "+want.args))
	}
	expect(t, "main module", propertyOf(env{}.mustParse(t, "-m app/a.Main"), "jdk.module.main"), "app")
}

func TestShebangLine(t *testing.T) {
	l, err := ParseCommandLine([]string{"--source 25 --enable-preview", "script"}, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "arguments", l.Options.VMArguments, []string{"-Djdk.internal.javac.source=25", "--enable-preview", "--add-modules=ALL-DEFAULT"})
}

func TestQuestions(t *testing.T) {
	for line, want := range map[string]Launch{
		"":                           {Help: HelpNoProgram},
		"-showversion":               {ShowVersion: true, Help: HelpNoProgram},
		"--version -nonsense":        {ShowVersion: true, ExitAfterVersion: true, VersionToStdout: true},
		"-XshowSettings:vm -version": {ShowSettings: "-XshowSettings:vm", ShowVersion: true, ExitAfterVersion: true},
		"-fullversion":               {FullVersion: true},
		"--help":                     {Help: HelpStandard, HelpToStdout: true},
		"-X":                         {Help: HelpExtra},
		"--list-modules":             {ListModules: true},
		"-d java.sql":                {DescribeModule: "java.sql"},
		"--validate-modules":         {ValidateModules: true},
	} {
		got := *env{}.mustParse(t, line)
		got.Options = nil
		expect(t, line, got, want)
	}
}

func TestEnvironment(t *testing.T) {
	inDirWith(t, map[string]string{"args": "-Df=file"})
	e := env{
		"CLASSPATH":         "env",
		"JAVA_TOOL_OPTIONS": `-Da="1 2"' 3'`,
		"JDK_JAVA_OPTIONS":  "--add-modules m @args",
		"_JAVA_OPTIONS":     "-Dz",
	}
	l := e.mustParse(t, "-Dline Main")
	expect(t, "order", l.Options.VMArguments, []string{"-Da=1 2 3", "--add-modules=m", "-Df=file", "-Dline", "-Dz"})
	expect(t, "notes", l.Warnings, []string{
		"NOTE: Picked up JDK_JAVA_OPTIONS: --add-modules m @args",
		`Picked up JAVA_TOOL_OPTIONS: -Da="1 2"' 3'`,
		"Picked up _JAVA_OPTIONS: -Dz",
	})
	expect(t, "CLASSPATH", propertyOf(l, "java.class.path"), "env")
	expect(t, "-cp over CLASSPATH", propertyOf(e.mustParse(t, "-cp line Main"), "java.class.path"), "line")
}

func TestBadCommandLines(t *testing.T) {
	for _, c := range []struct {
		env        env
		line, want string
	}{
		{nil, "-jar", "-jar must be followed by"},
		{nil, "-jar absent.jar", "Unable to access jarfile absent.jar"},
		{nil, "-m", "-m must be followed by"},
		{nil, "--source 25 -jar a.jar", "cannot be used with"},
		{nil, "@absent Main", "cannot read the argument file"},
		{nil, "-cp @absent Main", "cannot read the argument file"},
		{env{"JDK_JAVA_OPTIONS": "-jar"}, "Main", "not allowed"},
		{env{"JDK_JAVA_OPTIONS": "Other"}, "Main", "not allowed"},
		{env{"JDK_JAVA_OPTIONS": "-version"}, "Main", "not allowed"},
		{env{"JAVA_TOOL_OPTIONS": `-Da="`}, "Main", "in JAVA_TOOL_OPTIONS: a quote is not closed"},
		{env{"_JAVA_OPTIONS": "-version"}, "Main", "option of the launcher"},
	} {
		if _, err := c.env.parse(c.line); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v %s: error %v, want %q", c.env, c.line, err, c.want)
		}
	}
}

func TestArgFileSyntax(t *testing.T) {
	for text, want := range map[string][]string{
		"# only a comment":          nil,
		"a\r\n\tb # c\r\nd":         {"a", "b", "d"},
		"a#b\nc":                    {"c"},
		`a="b c"d '"#' ""` + "\n":   {"a=b cd", `"#`, ""},
		`a\tb "a\tb\\\"\q"`:         {`a\tb`, "a\tb\\\"q"},
		"\"a \\\r\n    b\" c":       {"a b", "c"},
		"\"open ended\nnext 'again": {"open ended", "next", "again"},
		"é 日本":                      {"é", "日本"},
	} {
		expect(t, text, splitArgFile(text), want)
	}
}

func FuzzCommandLine(f *testing.F) {
	f.Add(`-Xlog:gc*=info:file="a":: -Xjit:limit={a|b} -ea:p... -XX:+UseG1GC -Xmx0x10m "-Da=\n" -m a/b # c`)
	f.Fuzz(func(t *testing.T, text string) {
		args := append([]string{"--disable-@files"}, splitArgFile(text)...)
		l, err := ParseCommandLine(args, func(string) string { return "" })
		if err == nil && (l.Options.MaxHeap < smallestHeap || l.Options.MaxHeap > LargestHeap || l.Options.Processors < 1) {
			t.Errorf("%q gave %+v", text, l.Options)
		}
	})
}
