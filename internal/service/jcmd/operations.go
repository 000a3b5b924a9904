package jcmd

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/service/attach"
	"github.com/troupe-vm/troupe/internal/service/dump"
	"github.com/troupe-vm/troupe/thread"
)

// A session is one request while it is served.
type session struct {
	*Server
	t   *thread.Thread
	out strings.Builder // in UTF-8
	// byBean says that the request came through JMX, and not through the socket.
	byBean bool
}

func (s *session) printf(format string, args ...any) { fmt.Fprintf(&s.out, format, args...) }

// becomeJava gives the session's thread a java.lang.Thread, which it needs before it runs Java code.
func (s *session) becomeJava() error {
	if s.t.Carrier() != model.Null {
		return nil
	}
	return s.CreateThreadObject(s.t, "Attach Listener")
}

// printBytes prints what a static method of the boot loader returns in a byte[].
func (s *session) printBytes(class, method string) error {
	if err := s.becomeJava(); err != nil {
		return err
	}
	bytes, err := s.Classes.CallStatic(s.t, class, method, "()[B")
	if err == nil {
		s.out.Write(model.Elements[byte](bytes.Ref()))
	}
	return err
}

const (
	// maxRequests are served at once, so that an agent that never returns does not keep jstack out.
	maxRequests = 8
	// requestTimeout is how long another waits for its turn, holding a descriptor.
	requestTimeout = 30 * time.Second
)

// Answer serves a request from the attach socket.
func (srv *Server) Answer(request attach.Request) attach.Reply {
	// A javacore is for when the world cannot be stopped, so it must not wait to become a thread, or behind those that do.
	if line := strings.TrimSpace(request.Arg(0)); request.Operation == "jcmd" && strings.HasPrefix(line+" ", javacoreCommand+" ") && !strings.Contains(line, "\n") {
		s := &session{Server: srv}
		return s.reply(s.execute(line))
	}
	select {
	case srv.serving <- struct{}{}:
		defer func() { <-srv.serving }()
	case <-time.After(requestTimeout):
		return attach.Reply{Text: fmt.Sprintf("%d earlier requests have yet to end. %s shows why.", maxRequests, javacoreCommand), Failed: true}
	}
	reply := attach.Reply{Text: "The VM has ended, or has no memory for a thread", Failed: true}
	srv.RunAsThread(func(t *thread.Thread) {
		s := &session{Server: srv, t: t}
		reply = s.reply(srv.Describe(t, s.operate(request)))
	})
	return reply
}

func (s *session) reply(err error) attach.Reply {
	if err != nil {
		s.printf("%v\n", err)
	}
	return attach.Reply{Text: s.out.String(), Failed: err != nil}
}

const vmSupport = "jdk/internal/vm/VMSupport"

func (s *session) operate(r attach.Request) error {
	switch r.Operation {
	case "jcmd":
		return s.execute(r.Arg(0))
	case "properties":
		return s.printProperties(nil)
	case "agentProperties":
		return s.printBytes(vmSupport, "serializeAgentPropertiesToByteArray")
	case "threaddump":
		letters := strings.Join(r.Args, "")
		s.out.WriteString(s.Dumps.ThreadDump(s.t, dump.Detail{Synchronizers: strings.Contains(letters, "l"), Extended: strings.Contains(letters, "e")}))
	case "datadump":
		s.t.Blocking(s.Dumps.Quit)
	case "dumpheap":
		return s.dumpHeapOperation(r)
	case "inspectheap":
		return s.inspectHeapOperation(r)
	case "printflag":
		if flag, exists := s.Beans.Flag(r.Arg(0)); exists {
			s.printf("%s\n", flag)
		} else {
			s.printf("no such flag '%s'\n", r.Arg(0))
		}
	case "setflag":
		if flag, _ := s.Beans.Flag(r.Arg(0)); !flag.Writable {
			return fmt.Errorf("flag '%s' cannot be changed", r.Arg(0))
		}
		return s.Beans.SetFlag(r.Arg(0), r.Arg(1), options.ByAttach)
	case "load":
		return s.loadAgent(options.Agent{Library: r.Arg(0), IsPath: r.Arg(1) == "true", Options: r.Arg(2)})
	default:
		return fmt.Errorf("Operation %s not recognized!", r.Operation) //nolint:staticcheck // HotSpot's words
	}
	return nil
}

func onlyLive(operation, word string) (bool, error) {
	if word != "" && word != "-live" && word != "-all" {
		return false, fmt.Errorf("Invalid argument to %s operation: %s", operation, word) //nolint:staticcheck // HotSpot's words
	}
	return word != "-all", nil
}

func (s *session) dumpHeapOperation(r attach.Request) error {
	live, err := onlyLive(r.Operation, r.Arg(1))
	if err != nil {
		return err
	}
	if r.Arg(0) == "" {
		return errors.New("no dump file is specified")
	}
	request := dump.HeapRequest{Path: r.Arg(0), Live: live}
	if text := r.Arg(2); text != "" {
		if request.Gzip, err = strconv.ParseInt(text, 10, 64); err != nil || request.Gzip < 1 || request.Gzip > options.MaxGzipLevel {
			return fmt.Errorf("the compression level %s is not from 1 to 9", text)
		}
	}
	s.Dumps.DumpHeapVerbosely(s.t, request, &s.out)
	return nil
}

func (s *session) inspectHeapOperation(r attach.Request) error {
	live, err := onlyLive(r.Operation, r.Arg(0))
	if err != nil {
		return err
	}
	histogram := s.Dumps.Histogram(s.t, live)
	if r.Arg(1) == "" {
		s.out.WriteString(histogram)
		return nil
	}
	s.t.Blocking(func() { err = dump.WriteFile(r.Arg(1), histogram, true) })
	if err == nil {
		s.printf("Heap inspection file created: %s\n", r.Arg(1))
	}
	return err
}
