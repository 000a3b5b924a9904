package options

import (
	"slices"
	"strings"
)

// Assertions says in which classes assert statements run.
type Assertions struct {
	// User is the default for classes of other loaders, and System for the boot loader's.
	User, System bool
	// Classes and Packages are in command-line order. The last rule for a name wins.
	Classes, Packages []AssertionRule
}

// An AssertionRule covers one class, or a package and its subpackages.
type AssertionRule struct {
	Name    string // dotted; "" is the unnamed package
	Enabled bool
}

// Enabled reports whether a class, named with dots or slashes, runs its
// assertions. Its own rule comes first, then its nearest package's.
func (a Assertions) Enabled(className string, boot bool) bool {
	name := strings.ReplaceAll(className, "/", ".")
	if enabled, ok := lastRule(a.Classes, name); ok {
		return enabled
	}
	for {
		name = name[:max(strings.LastIndexByte(name, '.'), 0)]
		if enabled, ok := lastRule(a.Packages, name); ok {
			return enabled
		}
		if !strings.Contains(name, ".") {
			break // the unnamed package is not the parent of the others
		}
	}
	if boot {
		return a.System
	}
	return a.User
}

func lastRule(rules []AssertionRule, name string) (enabled, found bool) {
	for _, rule := range slices.Backward(rules) {
		if rule.Name == name {
			return rule.Enabled, true
		}
	}
	return false, false
}

// assertions makes the setter of -ea or -da.
func assertions(enabled bool) setter {
	return func(o *Options, scope string) error {
		a := &o.Assertions
		name, isPackage := strings.CutSuffix(strings.ReplaceAll(scope, "/", "."), "...")
		switch {
		case isPackage:
			a.Packages = append(a.Packages, AssertionRule{name, enabled})
		case name != "":
			a.Classes = append(a.Classes, AssertionRule{name, enabled})
		default:
			a.User = enabled
		}
		return nil
	}
}
