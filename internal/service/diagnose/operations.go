package diagnose

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/service/attach"
	"github.com/troupe-vm/troupe/internal/service/management"
	"github.com/troupe-vm/troupe/thread"
)

// A session is one request while it is served.
type session struct {
	*Tools
	t   *thread.Thread
	out strings.Builder // in UTF-8
	// byBean says that the request came through JMX, and not through the socket.
	byBean bool
}

func (s *session) printf(format string, args ...any) { fmt.Fprintf(&s.out, format, args...) }

// becomeJava comes before any Java code.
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
	// mostRequests are served at once, so that an agent that never returns does not keep jstack out.
	mostRequests = 8
	// requestPatience is how long another waits for its turn, holding a descriptor.
	requestPatience = 30 * time.Second
)

// answer serves a request from the socket.
func (d *Tools) answer(request attach.Request) attach.Reply {
	// A javacore is for when the world cannot be stopped, so it must not wait to become a thread, or behind those that do.
	if line := strings.TrimSpace(request.Arg(0)); request.Operation == "jcmd" && strings.HasPrefix(line+" ", javacoreCommand+" ") && !strings.Contains(line, "\n") {
		s := &session{Tools: d}
		return s.reply(s.execute(line))
	}
	select {
	case d.serving <- struct{}{}:
		defer func() { <-d.serving }()
	case <-time.After(requestPatience):
		return attach.Reply{Text: fmt.Sprintf("%d earlier requests have yet to end. %s shows why.", mostRequests, javacoreCommand), Failed: true}
	}
	reply := attach.Reply{Text: "The VM has ended, or has no memory for a thread", Failed: true}
	d.Errand(func(t *thread.Thread) {
		s := &session{Tools: d, t: t}
		reply = s.reply(d.Describe(t, s.operate(request)))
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
		s.printThreads(threadDetail{synchronizers: strings.Contains(letters, "l"), extended: strings.Contains(letters, "e")})
	case "datadump":
		s.t.Blocking(s.Quit)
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
		return s.Beans.SetFlag(r.Arg(0), r.Arg(1), management.ByAttach)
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
	request := heapDump{path: r.Arg(0), live: live}
	if text := r.Arg(2); text != "" {
		if request.gzip, err = strconv.ParseInt(text, 10, 64); err != nil || request.gzip < 1 || request.gzip > options.MaxGzipLevel {
			return fmt.Errorf("the compression level %s is not from 1 to 9", text)
		}
	}
	s.dumpHeapAloud(s.t, request, &s.out)
	return nil
}

func (s *session) inspectHeapOperation(r attach.Request) error {
	live, err := onlyLive(r.Operation, r.Arg(0))
	if err != nil {
		return err
	}
	if r.Arg(1) == "" {
		s.printHistogram(live)
		return nil
	}
	aside := &session{Tools: s.Tools, t: s.t}
	aside.printHistogram(live)
	if s.t.Blocking(func() { err = writeFile(r.Arg(1), aside.out.String(), true) }); err == nil {
		s.printf("Heap inspection file created: %s\n", r.Arg(1))
	}
	return err
}
