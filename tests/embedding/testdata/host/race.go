//go:build race

package main

// overhead is how much more the process takes because the race detector shadows it.
const overhead = 16
