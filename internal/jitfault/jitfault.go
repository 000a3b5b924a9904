// Package jitfault records the faults of the compilers: panics and failed checks.
//
// A VM or a JIT server survives a fault, and the program's results stay right, so
// nothing that a test compares would show one. The record is named by the environment
// because that reaches every VM and server that a test starts, however indirectly.
package jitfault

import (
	"errors"
	"fmt"
	"os"
)

// Variable is the environment variable that names the file to which faults are appended.
const Variable = "TROUPE_JIT_FAULT_LOG"

// Record appends a fault to the file that Variable names, if it is set.
func Record(subject fmt.Stringer, fault error) {
	path := os.Getenv(Variable)
	if path == "" {
		return
	}
	if err := appendTo(path, fmt.Sprintf("%s: %v\n", subject, fault)); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", Variable, err)
	}
}

// appendTo makes one write, so that the faults of several processes do not mix.
func appendTo(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
