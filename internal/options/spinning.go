package options

import (
	"fmt"
	"strings"
)

// Spin says how long a thread tries for a contended monitor before it blocks. It
// makes Rounds rounds of Tries tries, with Delay pauses after each try, and yields
// its processor between rounds.
type Spin struct{ Delay, Tries, Rounds int }

// Spinning holds the settings of -Xthr.
type Spinning struct {
	Spin
	// Adaptive lets each monitor spin less while spinning does not pay.
	Adaptive bool
	// Classes overrides Spin for the monitors of instances of a class, by internal name.
	Classes map[string]Spin
}

func defaultSpinning() Spinning {
	return Spinning{Spin: Spin{Delay: 8, Tries: 16, Rounds: 1}, Adaptive: true}
}

// mostPauses bounds a spin, during which a thread cannot come to a safepoint.
const mostPauses = 1 << 20

func (s Spin) check() error {
	if max(s.Delay, s.Tries, s.Rounds) > mostPauses || max(s.Delay, 1)*max(s.Tries, 1)*s.Rounds > mostPauses {
		return fmt.Errorf("a spin may have at most %d pauses in all", mostPauses)
	}
	return nil
}

func (o *Options) configureSpinning(settings string) (err error) {
	s := &o.Spinning
	for setting := range strings.SplitSeq(settings, ",") {
		switch name, value, _ := strings.Cut(setting, "="); name {
		case "spin1":
			s.Delay, err = parseInt(value, 0)
		case "spin2":
			s.Tries, err = parseInt(value, 0)
		case "yield":
			s.Rounds, err = parseInt(value, 0)
		case "adaptSpin", "noAdaptSpin":
			s.Adaptive = name == "adaptSpin"
		case "customSpinOptions":
			err = s.addClass(strings.Split(value, ":"))
		default:
			err = fmt.Errorf("unknown setting %q", name)
		}
		if err != nil {
			return err
		}
	}
	return s.check()
}

func (s *Spinning) addClass(words []string) (err error) {
	var spin Spin
	counts := []*int{&spin.Delay, &spin.Tries, &spin.Rounds}
	if len(words) != 1+len(counts) {
		return fmt.Errorf("customSpinOptions takes <class>:<spin1>:<spin2>:<yield>, not %q", strings.Join(words, ":"))
	}
	for i, count := range counts {
		if *count, err = parseInt(words[1+i], 0); err != nil {
			return err
		}
	}
	if s.Classes == nil {
		s.Classes = map[string]Spin{}
	}
	s.Classes[strings.ReplaceAll(words[0], ".", "/")] = spin
	return spin.check()
}
