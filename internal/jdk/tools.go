package jdk

// A Tool is one of the JDK's commands other than java. Each only starts a main class.
type Tool struct {
	Main  string   // as the option -m takes it
	Flags []string // for the VM
	// ExpandsClassPath says that the launcher expands wildcards in the tool's own -cp option.
	ExpandsClassPath bool
}

func tools() map[string]Tool {
	const allModules = "--add-modules=ALL-DEFAULT"
	return map[string]Tool{
		"jar":         {Main: "jdk.jartool/sun.tools.jar.Main"},
		"jarsigner":   {Main: "jdk.jartool/sun.security.tools.jarsigner.Main"},
		"javac":       {Main: "jdk.compiler/com.sun.tools.javac.Main", Flags: []string{allModules}, ExpandsClassPath: true},
		"javadoc":     {Main: "jdk.javadoc/jdk.javadoc.internal.tool.Main", Flags: []string{allModules}, ExpandsClassPath: true},
		"javap":       {Main: "jdk.jdeps/com.sun.tools.javap.Main", ExpandsClassPath: true},
		"jcmd":        {Main: "jdk.jcmd/sun.tools.jcmd.JCmd"},
		"jdb":         {Main: "jdk.jdi/com.sun.tools.example.debug.tty.TTY"},
		"jdeprscan":   {Main: "jdk.jdeps/com.sun.tools.jdeprscan.Main", ExpandsClassPath: true},
		"jdeps":       {Main: "jdk.jdeps/com.sun.tools.jdeps.Main", ExpandsClassPath: true},
		"jfr":         {Main: "jdk.jfr/jdk.jfr.internal.tool.Main"},
		"jhsdb":       {Main: "jdk.hotspot.agent/sun.jvm.hotspot.SALauncher"},
		"jimage":      {Main: "jdk.jlink/jdk.tools.jimage.Main"},
		"jinfo":       {Main: "jdk.jcmd/sun.tools.jinfo.JInfo"},
		"jlink":       {Main: "jdk.jlink/jdk.tools.jlink.internal.Main", Flags: []string{allModules}},
		"jmap":        {Main: "jdk.jcmd/sun.tools.jmap.JMap"},
		"jmod":        {Main: "jdk.jlink/jdk.tools.jmod.Main", ExpandsClassPath: true},
		"jnativescan": {Main: "jdk.jdeps/com.sun.tools.jnativescan.Main", ExpandsClassPath: true},
		"jpackage":    {Main: "jdk.jpackage/jdk.jpackage.main.Main"},
		"jps":         {Main: "jdk.jcmd/sun.tools.jps.Jps"},
		"jrunscript":  {Main: "java.scripting/com.sun.tools.script.shell.Main", Flags: []string{allModules}},
		"jshell":      {Main: "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider", ExpandsClassPath: true},
		"jstack":      {Main: "jdk.jcmd/sun.tools.jstack.JStack"},
		"jstat":       {Main: "jdk.jcmd/sun.tools.jstat.Jstat"},
		"jstatd":      {Main: "jdk.jstatd/sun.tools.jstatd.Jstatd"},
		"jwebserver":  {Main: "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer"},
		"keytool":     {Main: "java.base/sun.security.tools.keytool.Main"},
		"rmiregistry": {Main: "java.rmi/sun.rmi.registry.RegistryImpl"},
		"serialver":   {Main: "jdk.compiler/sun.tools.serialver.SerialVer", ExpandsClassPath: true},
		"jconsole": {Main: "jdk.jconsole/sun.tools.jconsole.JConsole", Flags: []string{
			allModules, "--add-opens=java.base/java.io=jdk.jconsole", "-Djconsole.showOutputViewer", "-Djdk.attach.allowAttachSelf=true",
		}},
	}
}
