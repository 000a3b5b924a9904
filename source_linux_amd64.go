package troupe

import "github.com/troupe-vm/troupe/internal/bundle"

func sourceDigest() string { return bundle.Source() }
