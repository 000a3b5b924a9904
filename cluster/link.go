package cluster

import (
	"errors"
	"fmt"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/cluster/wire"
)

// route names one VM.
type route struct{ address, kind string }

func (r route) String() string { return fmt.Sprintf("%q at %s", r.kind, r.address) }

func (r route) gateway() *actor.PID { return actor.NewPID(r.address, ownActors+gatewayName(r.kind)) }

func gatewayName(kind string) string { return "vm/" + validText(kind) }

// link is the caller's end of one session with a VM. It is opening until the first reply, then
// open, and then closed for good. Reconnecting makes a new link, so no reply or handle can outlive its own.
//
// As an actor it is the session's caller: it watches the gateway, and decodes what that sends for the
// dispatcher. Only the dispatcher uses the fields after route.
type link struct {
	node *Node
	route

	pid     *actor.PID
	session uint64 // 0 while it is opening
	closed  bool
	// failure is why this link, or the one before it, has closed. It is nil while the link is open.
	failure error
	// quiet counts the ticks since the last reply, or since the link has closed.
	quiet       int
	lastID      uint64
	sent        map[uint64]*call
	subscribers actor.PIDSet
}

var (
	errLeaving      = errors.New("the member is leaving")
	errConnection   = errors.New("the connection has failed")
	errNoSuchKind   = errors.New("the node has no such VM")
	errSessionEnded = errors.New("the member has ended the session")
)

func (l *link) isOpen() bool { return l.session != 0 && l.failure == nil }

// What a link tells the dispatcher.
type (
	replied struct {
		link    *link
		reply   *wire.Reply
		result  actors.Result
		changed map[uint32]any
	}
	happened struct {
		link  *link
		event actors.Event
	}
	lost struct {
		link   *link
		reason error
	}
)

func (l *link) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		ctx.Watch(l.gateway())
		ctx.Request(l.gateway(), &wire.Request{Caller: callerOf(ctx.Self()), Body: &wire.Request_Action{Action: wire.Action_PING}})
	case *actor.Stopping:
		ctx.Unwatch(l.gateway())
	case *wire.Reply:
		ctx.Send(ctx.Parent(), l.decode(m))
	case *wire.Event:
		if event := decodeEvent(m); event != nil {
			ctx.Send(ctx.Parent(), happened{l, event})
		}
	case *actor.Terminated:
		l.reportLoss(ctx, m.GetWhy() == actor.TerminatedReason_AddressTerminated)
	case *actor.DeadLetterResponse: // only a writer that cannot connect names the target
		l.reportLoss(ctx, m.GetTarget() != nil)
	}
}

func (l *link) reportLoss(ctx actor.Context, ofConnection bool) {
	reason := errNoSuchKind
	if ofConnection {
		reason = errConnection
	}
	ctx.Send(ctx.Parent(), lost{l, reason})
}

func callerOf(pid *actor.PID) *wire.Caller {
	return &wire.Caller{Address: pid.GetAddress(), Id: pid.GetId()}
}

// decode also makes the handles of a reply that nobody waits for any more, so that dropping them releases them.
func (l *link) decode(reply *wire.Reply) replied {
	d := decoder{handle: func(h *wire.Handle) (any, error) { return newHandle(l, h.GetId(), h.GetClasses()), nil }}
	r := replied{link: l, reply: reply, changed: map[uint32]any{}}
	var err error
	switch result := reply.GetResult().(type) {
	case *wire.Reply_Value:
		r.result.Value, err = d.value(result.Value, 0)
	case *wire.Reply_Error:
		r.result.Err = decodeError(result.Error)
	case *wire.Reply_Threads:
		r.result.Value = convertEach(result.Threads.GetThreads(), decodeThread)
	case *wire.Reply_Stats:
		r.result.Value = decodeStats(result.Stats)
	}
	for position, value := range reply.GetChanged() {
		if err == nil {
			r.changed[position], err = d.value(value, 0)
		}
	}
	if err != nil {
		r.result, r.changed = actors.Result{Err: annotate(err, "the reply")}, nil
	}
	return r
}
