package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/cluster/wire"
)

// call is one request of this node's, from when it is submitted until it has been answered.
type call struct {
	contexts []context.Context // the end of any of them cancels it
	to       route
	key      string
	request  *wire.Request
	args     []any // where changed arrays are copied back to
	// handles are those in the request, all of one link. Go must not drop them while it waits.
	handles    []*Handle
	subscriber *actor.PID
	done       func(any, error)

	// The rest is the dispatcher's.
	turn      int       // chooses among members, if there is no key
	waitStart time.Time // of the wait for a connection
	link      *link     // set when it is sent
	stops     []func() bool
	finished  bool
}

// encode fills in c from a message of package actors. It copies all that the message refers to.
func (c *call) encode(n *Node, message any, key string) (err error) {
	e := &encoder{handle: func(value any) (*wire.Handle, error) { return c.encodeHandle(n, value) }}
	r := new(wire.Request)
	act := func(action wire.Action) { r.Body = &wire.Request_Action{Action: action} }
	var own context.Context
	var args *[]*wire.Value
	switch m := message.(type) {
	case *actors.CallStatic:
		body := &wire.CallStatic{Class: validText(m.Class), Method: validText(m.Method)}
		own, c.key, c.args, args, r.Body = m.Context, m.Key, m.Args, &body.Args, &wire.Request_CallStatic{CallStatic: body}
	case *actors.NewObject:
		body := &wire.NewObject{Class: validText(m.Class)}
		own, c.key, c.args, args, r.Body = m.Context, m.Key, m.Args, &body.Args, &wire.Request_NewObject{NewObject: body}
	case *actors.Call:
		target, err := e.value(m.Target, 0)
		if err != nil {
			return annotate(err, "the target")
		} else if target.GetHandle() == nil {
			return errors.New("troupe: the object is null")
		}
		body := &wire.Call{Target: target.GetHandle().GetId(), Method: validText(m.Method)}
		own, c.key, c.args, args, r.Body = m.Context, m.Key, m.Args, &body.Args, &wire.Request_Call{Call: body}
	case *actors.Redefine:
		return fmt.Errorf("%w: a remote caller cannot redefine classes", troupe.ErrRefused)
	case *actors.ListThreads:
		act(wire.Action_LIST_THREADS)
	case *actors.DumpThreads:
		act(wire.Action_DUMP_THREADS)
	case *actors.Collect:
		act(wire.Action_COLLECT)
	case *actors.ReadStats:
		act(wire.Action_READ_STATS)
	case *actors.Subscribe:
		act(wire.Action_SUBSCRIBE)
		err = c.setSubscriber(n, m.Subscriber)
	case *actors.Unsubscribe:
		act(wire.Action_UNSUBSCRIBE)
		err = c.setSubscriber(n, m.Subscriber)
	default:
		return fmt.Errorf("troupe: a VM's actor takes no %T", m)
	}
	for i, arg := range c.args {
		value, err := e.value(arg, 0)
		if err != nil {
			return annotate(err, fmt.Sprint("argument ", i+1))
		}
		*args = append(*args, value)
	}
	if own != nil {
		c.contexts = append(c.contexts, own)
	}
	c.key = cmp.Or(key, c.key)
	c.request, r.Key = r, []byte(c.key)
	return cmp.Or(err, checkSize(r, "the request"))
}

func (c *call) encodeHandle(n *Node, value any) (*wire.Handle, error) {
	h, ok := value.(*Handle)
	switch {
	case !ok || h.name.link == nil || h.name.link.node != n:
		return nil, errors.New("the object has not come through this node")
	case h.released.Load():
		return nil, describedError{"the object has been released", ErrStale}
	case c.to.kind != h.name.link.kind || c.to.address != "" && c.to.address != h.name.link.address,
		len(c.handles) > 0 && c.handles[0].name.link.route != h.name.link.route:
		return nil, fmt.Errorf("the object belongs to another VM, %v", h.name.link.route)
	}
	c.handles = append(c.handles, h)
	return &wire.Handle{Id: h.name.id}, nil
}

func (c *call) setSubscriber(n *Node, subscriber *actor.PID) error {
	switch {
	case c.to.address == "":
		return errors.New("troupe: a subscription is to one member: choose it with Kind.At")
	case subscriber.GetAddress() != n.Address():
		return errors.New("troupe: the subscriber must be an actor of Node.System")
	}
	c.subscriber = subscriber
	return nil
}

// contextErr returns the error of a context that has ended, or nil.
func (c *call) contextErr() (err error) {
	for _, ctx := range c.contexts {
		err = cmp.Or(err, ctx.Err())
	}
	return err
}

// timeout returns the time until the earliest deadline, or 0 if there is none.
func (c *call) timeout() (timeout time.Duration) {
	for _, ctx := range c.contexts {
		if deadline, ok := ctx.Deadline(); ok {
			if left := max(time.Until(deadline), 1); timeout == 0 || left < timeout {
				timeout = left
			}
		}
	}
	return timeout
}
