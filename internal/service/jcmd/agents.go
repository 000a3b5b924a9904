package jcmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/thread"
)

// loadModule adds one of the JDK's modules, if the program's graph lacks it.
func (srv *Server) loadModule(t *thread.Thread, name string) error {
	build := srv.Build(t)
	module := build.Name(name)
	_, err := build.Result(module)
	if err == nil {
		_, err = srv.Classes.CallStatic(t, "jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;", module)
	}
	return err
}

// loadAgent prints the agent's return code, or else why it could not be started. Tools treat any other text as a failure.
func (s *session) loadAgent(agent options.Agent) error {
	if s.Options.Diagnostics.DynamicAgents == options.RefuseAgents {
		return errors.New("Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.") //nolint:staticcheck // HotSpot's words
	}
	err := s.becomeJava()
	if err == nil && agent.Library == options.InstrumentLibrary {
		err = s.loadModule(s.t, "java.instrument")
	}
	if err != nil {
		return err
	}
	if status, err := s.AttachAgent(s.t, agent); err != nil {
		s.printf("%v\n", err)
	} else {
		s.printf("return code: %d\n", status)
	}
	return nil
}

func (s *session) loadAgentCommand(a arguments) error {
	path, text := a["library path"], a["agent option"]
	if !strings.HasSuffix(path, ".jar") {
		return s.loadAgent(options.Agent{Library: path, IsPath: true, Options: text})
	}
	if text != "" {
		path += "=" + text
	}
	return s.loadAgent(options.Agent{Library: options.InstrumentLibrary, Options: path})
}

// callManagementAgent calls a static method of the JDK's JMX agent.
func (srv *Server) callManagementAgent(t *thread.Thread, method, descriptor string, args ...classloader.Argument) (model.Value, error) {
	if err := srv.loadModule(t, "jdk.management.agent"); err != nil {
		return 0, err
	}
	class, err := srv.Classes.Load(t, srv.Classes.SystemLoader(), "jdk/internal/agent/Agent")
	if err == nil {
		err = srv.Classes.Initialize(t, class)
	}
	if err != nil {
		return 0, err
	}
	return srv.Engine.Call(t, class.Method(method, descriptor), classloader.Values(args)...)
}

func managementCommand(method string) func(*session, arguments) error {
	return func(s *session, _ arguments) (err error) {
		if err = s.becomeJava(); err == nil {
			_, err = s.callManagementAgent(s.t, method, "()V")
		}
		return err
	}
}

func managementSettings() (settings []parameter) {
	for name := range strings.FieldsSeq(`config.file jmxremote.host jmxremote.port jmxremote.rmi.port jmxremote.ssl jmxremote.registry.ssl
		jmxremote.authenticate jmxremote.password.file jmxremote.access.file jmxremote.login.config jmxremote.ssl.enabled.cipher.suites
		jmxremote.ssl.enabled.protocols jmxremote.ssl.need.client.auth jmxremote.ssl.config.file jmxremote.autodiscovery
		jdp.port jdp.address jdp.source_addr jdp.ttl jdp.pause jdp.name`) {
		settings = append(settings, option(name, textType, "", "set com.sun.management."+name))
	}
	return settings
}

func (s *session) startManagementAgent(a arguments) error {
	var settings []string
	for name, value := range a {
		settings = append(settings, fmt.Sprintf("com.sun.management.%s=%s", name, value))
	}
	if err := s.becomeJava(); err != nil {
		return err
	}
	build := s.Build(s.t)
	list := build.String(mutf8.FromGo(strings.Join(settings, ",")))
	_, err := build.Result(list)
	if err == nil {
		_, err = s.callManagementAgent(s.t, "startRemoteManagementAgent", "(Ljava/lang/String;)V", list)
	}
	return err
}

func (s *session) printManagementStatus(arguments) error {
	if err := s.becomeJava(); err != nil {
		return err
	}
	status, err := s.callManagementAgent(s.t, "getManagementAgentStatus", "()Ljava/lang/String;")
	if err == nil {
		s.printf("%s\n", mutf8.ToGo(s.Heap.Text(status.Ref())))
	}
	return err
}
