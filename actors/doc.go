// Package actors holds the messages that a host exchanges with a VM that
// [github.com/troupe-vm/troupe.Props] has made an actor, and the events that a VM publishes.
// Each request gets exactly one reply, a *[Result].
// Package [github.com/troupe-vm/troupe/cluster] carries the same messages to other machines.
//
// A VM's own actors are in the subpackage supervisor, which is not supported API.
package actors
