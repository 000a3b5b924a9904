package amd64

import "embed"

// AssemblerFiles must be the same in a JIT server and its clients.
//
//go:embed [a-z]*.go
var AssemblerFiles embed.FS
