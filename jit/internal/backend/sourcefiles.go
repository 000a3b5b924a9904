package backend

import "embed"

// SourceFiles must be the same in a JIT server and its clients.
//
//go:embed [a-z]*.go
var SourceFiles embed.FS
