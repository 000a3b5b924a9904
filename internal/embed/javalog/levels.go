// Package javalog writes the classes that send System.Logger and java.util.logging to a Go host,
// and maps their levels and settings. Package embed defines the classes, and serves their Sink.
package javalog

import (
	"log/slog"
	"math"
	"slices"
	"strings"
)

// The values of java.util.logging's levels. System.Logger's severities are on the same scale.
const (
	finest, finer, fine, config, info, warning, severe = 300, 400, 500, 700, 800, 900, 1000

	off = math.MaxInt32
)

// Level maps a Java level to slog's. It reports false for OFF, which is no level for a message.
func Level(severity int32) (level slog.Level, ok bool) {
	const step = slog.LevelInfo - slog.LevelDebug
	switch {
	case severity >= severe:
		return slog.LevelError, severity != off
	case severity >= warning:
		return slog.LevelWarn, true
	case severity >= info:
		return slog.LevelInfo, true
	case severity >= fine:
		return slog.LevelDebug, true
	case severity >= finer:
		return slog.LevelDebug - step, true
	}
	return slog.LevelDebug - 2*step, true
}

// LowestEnabled returns the value of the lowest standard level that enabled accepts, or that of OFF.
func LowestEnabled(enabled func(severity int32) bool) int32 {
	for _, severity := range [...]int32{finest, finer, fine, config, info, warning, severe} {
		if enabled(severity) {
			return severity
		}
	}
	return off
}

// hostsLevel is the root logger's level in place of the default. It lets everything
// pass, and tells a logger that inherits it to ask the host. No program would choose it.
const hostsLevel = "1"

// ConsoleHandler is the handler that Handler replaces.
const ConsoleHandler = "java.util.logging.ConsoleHandler"

// Setting returns what a property of java.util.logging's configuration becomes, given its value or "".
// It reports false if the property stays as it is.
func Setting(name, value string) (_ string, changed bool) {
	switch value = strings.TrimSpace(value); {
	case name == ".level" && (value == "" || value == "INFO"):
		return hostsLevel, true
	case name == "handlers":
		others := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(value, ",", " ")), func(class string) bool { return class == ConsoleHandler })
		return strings.Join(append(others, strings.ReplaceAll(Handler, "/", ".")), ","), true
	}
	return "", false
}
