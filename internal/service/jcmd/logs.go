package jcmd

import (
	"cmp"

	"github.com/troupe-vm/troupe/internal/logging"
)

// This file has the commands that are about logs and recent events.

// configureLog takes its actions in HotSpot's order. As there, a mistake is the command's output and not its failure.
func (s *session) configureLog(a arguments) error {
	acted := false
	act := func(wanted bool, action func() error) {
		if acted = acted || wanted; wanted {
			s.t.Blocking(func() {
				if err := action(); err != nil {
					s.printf("%v\n", err)
				}
			})
		}
	}
	decorators, decorated := a["decorators"]
	if decorated {
		decorators = cmp.Or(decorators, "none")
	}
	act(a.on("disable"), s.Log.Disable)
	act(decorated || a["output"] != "" || a["what"] != "", func() error {
		rule, err := logging.ParseRule(a["what"], a["output"], decorators, a["output_options"])
		if err != nil {
			return err
		}
		for _, selection := range rule.Unmatched() {
			s.printf("No tag set matches selection: %s\n", selection)
		}
		return s.Log.Apply(rule)
	})
	act(a.on("list"), func() error {
		s.out.WriteString(s.Log.Describe())
		return nil
	})
	act(a.on("rotate"), s.Log.Rotate)
	if !acted {
		s.out.WriteString(s.find("VM.log").usage())
	}
	return nil
}

func (s *session) printEvents(a arguments) error {
	if most := a.number("max"); most < 0 {
		s.printf("Invalid max option: \"%d\".\n", most)
	} else {
		s.out.WriteString(s.Events.Recent(a["log"], int(most)))
	}
	return nil
}
