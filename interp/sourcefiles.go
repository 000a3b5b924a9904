package interp

import "embed"

// SourceFiles must be the same in a bundle's maker and in the program that uses its cache.
//
//go:embed *.go *.s
var SourceFiles embed.FS
