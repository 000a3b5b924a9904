package server

import (
	"google.golang.org/grpc"

	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// connectStream is the server's end of a call of Connect.
type connectStream = grpc.BidiStreamingServer[protocol.ClientMessage, protocol.ServerMessage]

// register offers the service of jitserver.proto. Generated stubs would have to lie in
// package protocol, and would bring grpc-go into every VM.
func (s *Server) register() {
	s.grpc.RegisterService(&grpc.ServiceDesc{
		ServiceName: protocol.Service,
		Streams: []grpc.StreamDesc{{
			StreamName: protocol.ConnectMethod, ClientStreams: true, ServerStreams: true,
			Handler: func(_ any, stream grpc.ServerStream) error {
				return s.connect(&grpc.GenericServerStream[protocol.ClientMessage, protocol.ServerMessage]{ServerStream: stream})
			},
		}},
	}, nil)
}
