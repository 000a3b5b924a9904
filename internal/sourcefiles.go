// Package internal only embeds the source of the packages below it.
package internal

import "embed"

// SourceFiles must be the same in a bundle's maker and in the program that uses its cache.
//
//go:embed */*.go */*.s */*/*.go */*/*.s */*/*/*.go */*/*/*.s
var SourceFiles embed.FS
