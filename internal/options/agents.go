package options

import (
	"errors"
	"strings"
)

// An Agent is a native library that uses the JVM Tool Interface.
type Agent struct {
	Library    string // a name such as jdwp, or a file if IsPath
	IsPath     bool
	Options    string
	HasOptions bool // otherwise the agent gets a null pointer
}

// InstrumentLibrary is the JDK's agent that runs agents written in Java.
const InstrumentLibrary = "instrument"

func agentFlags() []flag {
	return []flag{
		vmFlag("-javaagent:<jar>", "run the jar's Premain-Class before the program; <jar>=<options> passes it a string",
			func(o *Options, jar string) error {
				if jar == "" {
					return errors.New("want the path of a jar")
				}
				return o.addAgent(Agent{Library: InstrumentLibrary, Options: jar, HasOptions: true})
			}),
		vmFlag("-agentlib:<name>", "load a JVMTI agent from the JDK or the library path; <name>=<options> passes it a string. -agentlib:jdwp=help tells how to debug",
			nativeAgent("=", false)),
		vmFlag("-agentpath:<path>", "the same, from that file", nativeAgent("=", true)),
		vmFlag("-Xrun<name>", "the same as -agentlib, written <name>:<options>", nativeAgent(":", false)),
	}
}

func nativeAgent(separator string, isPath bool) setter {
	return func(o *Options, value string) error {
		agent := Agent{IsPath: isPath}
		agent.Library, agent.Options, agent.HasOptions = strings.Cut(value, separator)
		return o.addAgent(agent)
	}
}

func (o *Options) addAgent(agent Agent) error {
	if agent.Library == "" {
		return errors.New("want the name of a library")
	}
	o.Agents = append(o.Agents, agent)
	if agent.Library == InstrumentLibrary {
		return numbered("jdk.module.addmods")(o, "java.instrument")
	}
	return nil
}
