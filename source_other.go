//go:build !linux || !amd64

package troupe

func sourceDigest() string { return "" }
