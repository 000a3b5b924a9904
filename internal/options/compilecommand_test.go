package options

import (
	"strings"
	"testing"
)

func TestMethodPatterns(t *testing.T) {
	const method = "java/lang/String.indexOf(Ljava/lang/String;)I"
	for command, want := range map[string]bool{
		"exclude,java/lang/String.indexOf": true, "Exclude,java.lang.String::indexOf": true, "exclude java/lang/String indexOf": true,
		"exclude,java/lang/String,indexOf": true, "exclude,*.*": true, "exclude,*::*Of": true, "exclude,java.*::index*,true": true,
		"exclude,*String.indexOf(Ljava/lang/String;)I": true, "exclude java.lang.String::indexOf (Ljava.lang.String;)": true,
		"option,*.indexOf,Exclude": true, "option,*.indexOf,bool,exclude,true": true,

		"exclude,String.indexOf": false, "exclude,*.index": false, "exclude,*.indexOf(I)I": false, "exclude,*.*lang*": false,
		"dontinline,*.*": false, "exclude,*.*\nexclude,*.indexOf,false": false, "# exclude,*.*": false,
	} {
		o := Default()
		expect(t, command, o.Apply("-XX:CompileCommand="+command), nil)
		expect(t, command, o.JIT.Commands.Says(Exclude, method), want)
	}
}

func TestAClassAloneIsNoMethodPattern(t *testing.T) {
	expect(t, "refused", Default().Apply("-XX:CompileCommand=compileonly,com.example.Main") != nil, true)
}

func TestCompileCommandFile(t *testing.T) {
	inDirWith(t, map[string]string{"hints": "# why\r\n\r\ninline A.b\r\nquiet\r\nblackhole,A::c\r\nMaxNodeLimit,A.b,9\r\nlog A.b", "bad": "quiet\nexclude A\n"})
	o := mustFinish(t, "-XX:CompileCommandFile=hints -XX:CompileOnly=A::b,p.C::*")
	expect(t, "blackhole", o.JIT.Commands.Says(Blackhole, "A.c(I)V"), true)
	expect(t, "warnings", len(o.Warnings), 1)
	expect(t, "report", o.FlagReport(nil), "CompileCommand: compileonly A.b bool compileonly = true\n"+
		"CompileCommand: compileonly p/C.* bool compileonly = true\nCompileCommand: inline A.b bool inline = true\n")
	expect(t, "warnings for a missing file", len(mustFinish(t, "-XX:CompileCommandFile=absent").Warnings), 1)

	for flags, want := range map[string]string{
		"-XX:CompileCommandFile=bad": `in "exclude A": want methods`, "-XX:CompileCommand=dontinlin,A.b": "did you mean dontinline?",
		"-XX:CompileCommand=exclude": "want methods", "-XX:CompileCommand=exclude,A.b,maybe": "want true or false",
		"-XX:CompileCommand=option,A.b": "want the name of an option", "-XX:CompileOnly=A": "want methods",
	} {
		if _, err := finished(flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", flags, err, want)
		}
	}
}
