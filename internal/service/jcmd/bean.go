package jcmd

import (
	"errors"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/vm"
	"github.com/troupe-vm/troupe/thread"
)

// commandNatives offer the commands as the bean com.sun.management:type=DiagnosticCommand.
func (srv *Server) commandNatives() map[string]thread.Native {
	return map[string]thread.Native{
		// It would report a change in the set of commands, and there never is one.
		"setNotificationEnabled": func(*thread.Thread, thread.Args) (model.Value, error) { return 0, nil },
		"getDiagnosticCommands": func(t *thread.Thread, _ thread.Args) (model.Value, error) {
			build, all := srv.Build(t), (&session{byBean: true}).available()
			return build.Result(build.Array("java/lang/String", len(all), func(i int) model.Handle { return build.Name(all[i].name) }))
		},
		"getDiagnosticCommandInfo": srv.describeCommands,
		"executeDiagnosticCommand": func(t *thread.Thread, a thread.Args) (model.Value, error) {
			s, build := &session{Server: srv, t: t, byBean: true}, srv.Build(t)
			line := mutf8.ToGo(srv.Heap.Text(a.Ref(1)))
			if strings.Contains(strings.TrimRight(line, "\n"), "\n") { // an argument must not start a second command
				return 0, illegal("Invalid syntax: an operation runs one command, and its arguments cannot hold a line break")
			}
			err := s.execute(line)
			if _, thrown := errors.AsType[*model.Throw](err); thrown || errors.Is(err, model.ErrPending) {
				return 0, err
			} else if err != nil {
				return 0, illegal(err.Error())
			}
			return build.Result(build.String(mutf8.FromGo(s.out.String())))
		},
	}
}

func (srv *Server) describeCommands(t *thread.Thread, a thread.Args) (model.Value, error) {
	const class, text = "com/sun/management/internal/DiagnosticCommandInfo", "Ljava/lang/String;"
	var wanted []*command
	for i := range a.Ref(1).Len() {
		wanted = append(wanted, (&session{byBean: true}).find(srv.Heap.Text(a.Ref(1).Element(i))))
	}
	if slices.Contains(wanted, nil) {
		return 0, illegal("Unknown diagnostic command")
	}
	build := srv.Build(t)
	return build.Result(build.Array(class, len(wanted), func(i int) model.Handle {
		c := wanted[i]
		return build.New(class, "("+text+text+text+"ZLjava/util/List;)V",
			build.Name(c.name), build.Name(c.help), build.Name(c.impact), model.Bool(true), describeParameters(build, c.parameters))
	}))
}

func describeParameters(build *vm.Builder, parameters []parameter) model.Handle {
	const class, text = "com/sun/management/internal/DiagnosticCommandArgumentInfo", "Ljava/lang/String;"
	list := build.New("java/util/ArrayList", "()V")
	for position, p := range parameters { // the table has options last
		build.Call(list, "add", "(Ljava/lang/Object;)Z", build.New(class, "("+text+text+text+text+"ZZZI)V", build.Name(p.name), build.Name(p.help),
			build.Name(string(p.kind)), build.Name(p.preset), model.Bool(p.mandatory), model.Bool(p.isOption), model.Bool(false), model.Value(position)))
	}
	return list
}
