// Package wire has the protobuf forms of package actors' messages. Package cluster converts
// to and from them. Use them directly only to reach a VM from a Proto.Actor system of your own;
// actors.proto describes the protocol.
package wire

//go:generate protoc --proto_path=../.. --go_out=../.. --go_opt=paths=source_relative cluster/wire/actors.proto
