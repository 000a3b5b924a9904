package codecache

// trap is a byte that faults when it runs: INT3.
const trap = 0xcc
