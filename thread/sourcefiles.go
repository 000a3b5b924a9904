package thread

import "embed"

// SourceFiles must be the same in a bundle's maker and in the program that uses its cache.
//
//go:embed *.go
var SourceFiles embed.FS
