// Package contract lists what Troupe relies on in the JDK's class library: the classes that it names, the
// fields that it reads and writes, the methods that it calls or recognizes, and the native methods that it
// supplies. The list is in classes.go. The methods that have intrinsics are in package intrinsic.
//
// Three tests keep the list true, and none boots a VM:
//
//   - TestEntriesExist finds each entry, and each intrinsic, in the JDK's image, with the same descriptor.
//   - TestSourceNamesOnlyWhatIsListed finds each JDK name in Troupe's Go source in the list, and the reverse.
//   - TestEachNativeIsAccountedFor, in package nativebridge, finds each native method of the JDK's core modules
//     implemented in Go, exported by one of the JDK's C libraries, or listed as unsupported.
//
// So to move to a new JDK, run them against it: they print what has changed. To use another field or
// method, write the code and add the entry that the second test asks for.
//
// A running VM consults the list only to bind a native method. A native in Go reads its arguments by
// position. If a JDK changed Thread.sleepNanos0(J)V to (JI)V, it would misread them, so Check refuses it.
package contract

import (
	"fmt"
	"slices"
	"strings"
)

// Class is a class of the JDK, with the members that it declares and Troupe relies on.
type Class struct {
	Name    string
	Members []Member
}

// Member is a field or a method.
type Member struct {
	Use              Use
	Name, Descriptor string
}

// Use says how Troupe relies on a member. It is one of the uses, with Static added if the member is static.
type Use uint8

// The uses.
const (
	Field       Use = iota + 1
	Method          // Troupe calls it, or recognizes it by name
	Native          // Troupe implements it in Go
	Wrapped         // a C library implements it, and an embedded VM calls that from Go
	Registered      // a C library implements it, and binds it with RegisterNatives rather than by a symbol
	Unsupported     // a native method that nothing implements: a call throws

	Static Use = 1 << 7
)

// Is reports whether m has the given use, whether or not it is static.
func (m Member) Is(use Use) bool { return m.Use&^Static == use }

// IsStatic reports whether m is static.
func (m Member) IsStatic() bool { return m.Use&Static != 0 }

// Classes returns the list, sorted by name. The caller must not change it.
func Classes() []Class { return classes[:] }

// MembersOf returns the listed members of a class.
func MembersOf(class string) []Member {
	i, found := slices.BinarySearchFunc(Classes(), class, func(c Class, name string) int { return strings.Compare(c.Name, name) })
	if !found {
		return nil
	}
	return classes[i].Members
}

// Check returns an error if Troupe has Go code for a native method of this name that
// expects other arguments or another result.
func Check(class, name, descriptor string, static bool) error {
	var expected *Member
	members := MembersOf(class)
	for i := range members {
		if m := &members[i]; m.Name == name && (m.Is(Native) || m.Is(Wrapped)) {
			if m.Descriptor == descriptor && m.IsStatic() == static {
				return nil
			}
			expected = m
		}
	}
	if expected == nil {
		return nil
	}
	return fmt.Errorf("this JDK declares %s, but Troupe implements %s",
		signature(class, name, descriptor, static), signature(class, name, expected.Descriptor, expected.IsStatic()))
}

func signature(class, name, descriptor string, static bool) string {
	if static {
		class = "static " + class
	}
	return class + "." + name + descriptor
}
