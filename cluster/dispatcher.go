package cluster

// The dispatcher is the actor that gives each of a node's requests to a VM, at most once.
//
// A request is either waiting or sent, and never goes back. It is sent only on an open link, whose
// member has answered a ping. While it waits, its member is chosen anew whenever something changes. So
// when one of three members dies:
//
//	requests that were sent to it     get ErrDisconnected, as soon as the connection breaks
//	those with one of its handles     get ErrStale
//	new ones without a key            go to the other two
//	new ones with one of its keys     wait until its lease ends, and then go to the key's next member
//
// A key moves only with the list of members, so that all callers agree on where it is. When it moves
// between two members that both live, its requests wait until those sent to the first have been answered.
//
// A message can be lost only with a connection, and there is one in each direction. If it is the one to the
// member, the link hears of it, and the member would find a gap in the requests' numbers. If it is the one
// back, the member ends the session, and refuses this node's next request or ping.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/cluster/wire"
)

const (
	// maxWaiting is how many requests a node holds that it cannot send yet.
	maxWaiting = 4096
	// patience is how long a request waits for a connection. It is several leases.
	patience = 15 * time.Second

	tickTime = 500 * time.Millisecond
	// A link pings after each pingTicks without a reply, and closes after silentTicks.
	pingTicks, silentTicks = 4, 60
	// redialTicks outlasts the two seconds for which Proto.Actor keeps a connection that it has failed to make.
	redialTicks = 5
)

// What the dispatcher tells itself.
type (
	tick         struct{}
	placeWaiting struct{}
	cancelled    struct{ call *call }
)

type kindAndKey struct{ kind, key string }

// keyUse says where a key's unanswered requests are.
type keyUse struct {
	link  *link
	count int
}

type dispatcher struct {
	node *Node
	ctx  actor.Context // of the current message
	// links keeps a closed one until it is time for the next.
	links   map[route]*link
	waiting []*call
	held    map[kindAndKey]bool // the keys of those
	inUse   map[kindAndKey]keyUse
	turns   map[string]int // by kind
	placing bool           // a placeWaiting is on its way
	ticker  *time.Timer    // runs from the first link until the node is closed
}

func newDispatcher(n *Node) *dispatcher {
	return &dispatcher{node: n, links: map[route]*link{}, held: map[kindAndKey]bool{}, inUse: map[kindAndKey]keyUse{}, turns: map[string]int{}}
}

func (d *dispatcher) Receive(ctx actor.Context) {
	d.ctx = ctx
	switch m := ctx.Message().(type) {
	case *actor.Stopping:
		d.stop()
	case *call:
		d.accept(m)
	case cancelled:
		d.cancel(m.call)
	case handleName:
		d.tell(m.link, &wire.Request{Body: &wire.Request_Release{Release: m.id}})
	case replied:
		d.receiveReply(m)
	case happened:
		for _, subscriber := range m.link.subscribers.Values() {
			ctx.Send(subscriber, m.event)
		}
	case lost:
		d.close(m.link, m.reason)
	case dialFailed:
		for _, l := range d.links {
			if l.address == m.address && l.session == 0 {
				d.close(l, m.reason)
			}
		}
	case *actor.Terminated:
		for _, l := range d.links {
			if l.subscribers.Remove(m.GetWho()) && l.subscribers.Empty() {
				d.tell(l, &wire.Request{Body: &wire.Request_Action{Action: wire.Action_UNSUBSCRIBE}})
			}
		}
	case tick:
		d.tick()
	case placeWaiting:
		waiting := d.waiting
		d.waiting, d.placing = nil, false
		clear(d.held)
		for _, c := range waiting {
			d.place(c)
		}
	}
}

// placeSoon has the waiting requests placed again, once for any number of changes.
func (d *dispatcher) placeSoon() {
	if len(d.waiting) > 0 && !d.placing {
		d.placing = true
		d.ctx.Send(d.ctx.Self(), placeWaiting{})
	}
}

func (d *dispatcher) accept(c *call) {
	if c.key == "" && c.to.address == "" && len(c.handles) == 0 {
		d.turns[c.to.kind]++
		c.turn = d.turns[c.to.kind]
	}
	c.waitStart = time.Now()
	for _, ctx := range c.contexts {
		c.stops = append(c.stops, context.AfterFunc(ctx, func() { d.node.post(cancelled{c}) }))
	}
	d.place(c)
}

// place sends a request, fails it, or has it wait.
func (d *dispatcher) place(c *call) {
	if c.finished {
		return
	} else if c.contextErr() != nil {
		d.cancel(c)
		return
	}
	l, err := d.linkFor(c)
	key := kindAndKey{c.to.kind, c.key}
	switch use := d.inUse[key]; {
	case err != nil:
		d.finish(c, nil, err)
		return
	case !l.isOpen() && time.Since(c.waitStart) > patience:
		d.finish(c, nil, fmt.Errorf("%w: %v: %w", ErrUnreachable, l.route, cmp.Or(l.failure, d.unanswered())))
		return
	case !l.isOpen():
	case d.held[key] || use.count > 0 && use.link != l:
		c.waitStart = time.Now()
	default:
		d.send(l, c)
		return
	}
	if len(d.waiting) >= maxWaiting {
		d.finish(c, nil, fmt.Errorf("%w: %d requests are waiting to be sent", troupe.ErrBusy, maxWaiting))
		return
	}
	d.waiting = append(d.waiting, c)
	if c.key != "" {
		d.held[key] = true
	}
}

func (d *dispatcher) unanswered() error {
	return fmt.Errorf("the member does not answer, or cannot reach this node at %s", d.node.Address())
}

// linkFor returns the link that a request would take now, which need not be open.
func (d *dispatcher) linkFor(c *call) (*link, error) {
	to := c.to
	for _, h := range c.handles {
		if to = h.name.link.route; h.name.link.closed {
			return nil, fmt.Errorf("%w: %v: %w", ErrStale, to, h.name.link.failure)
		}
	}
	if to.address == "" {
		members := d.without(to.kind, d.node.membersOf(to.kind), func(failure error) bool { return errors.Is(failure, errLeaving) })
		working := d.without(to.kind, members, func(failure error) bool { return failure != nil })
		switch {
		case d.node.cluster == nil:
			return nil, fmt.Errorf("%w: without Config.Etcd, a request needs Kind.At", ErrUnreachable)
		case len(members) == 0:
			return nil, fmt.Errorf("%w: no member has the kind %q", ErrUnreachable, to.kind)
		case c.key != "":
			to.address = ownerOf(c.key, members)
		case len(working) > 0:
			to.address = working[c.turn%len(working)]
		default:
			to.address = members[c.turn%len(members)]
		}
		return d.connect(to), nil
	}
	l := d.connect(to)
	if l.closed && l.session == 0 || l.session != 0 && errors.Is(l.failure, errLeaving) {
		return nil, fmt.Errorf("%w: %v: %w", ErrUnreachable, to, l.failure)
	}
	return l, nil
}

// without leaves out the members whose links have a certain failure.
func (d *dispatcher) without(kind string, members []string, excluded func(failure error) bool) []string {
	return slices.DeleteFunc(slices.Clone(members), func(address string) bool {
		l := d.links[route{address, kind}]
		return l != nil && excluded(l.failure)
	})
}

func (d *dispatcher) connect(to route) *link {
	if d.ticker == nil {
		d.ticker = time.AfterFunc(tickTime, func() { d.node.post(tick{}) })
	}
	if d.links[to] == nil {
		l := &link{node: d.node, route: to, sent: map[uint64]*call{}}
		d.links[to], l.pid = l, d.ctx.Spawn(actor.PropsFromProducer(func() actor.Actor { return l }))
	}
	return d.links[to]
}

func (d *dispatcher) send(l *link, c *call) {
	if c.subscriber != nil && c.request.GetAction() == wire.Action_SUBSCRIBE {
		l.subscribers.Add(c.subscriber)
		d.ctx.Watch(c.subscriber)
	} else if c.subscriber != nil {
		if l.subscribers.Remove(c.subscriber); !l.subscribers.Empty() {
			d.finish(c, nil, nil)
			return
		}
	}
	c.request.TimeoutNanos = int64(c.timeout())
	d.ask(l, c.request)
	c.link, l.sent[l.lastID] = l, c
	if key := (kindAndKey{c.to.kind, c.key}); c.key != "" {
		d.inUse[key] = keyUse{l, d.inUse[key].count + 1}
	}
}

// ask sends a request under the session's next number.
func (d *dispatcher) ask(l *link, r *wire.Request) {
	l.lastID++
	r.Id = l.lastID
	d.ctx.RequestWithCustomSender(l.gateway(), l.inSession(r), l.pid)
}

func (l *link) inSession(r *wire.Request) *wire.Request {
	r.Caller, r.Session = callerOf(l.pid), l.session
	return r
}

// tell sends a request that needs no reply.
func (d *dispatcher) tell(l *link, r *wire.Request) {
	if !l.closed {
		d.ctx.Send(l.gateway(), l.inSession(r))
	}
}

func (d *dispatcher) cancel(c *call) {
	switch {
	case c.finished:
	case c.link == nil:
		d.finish(c, nil, fmt.Errorf("%w: %w", ErrUnreachable, c.contextErr()))
		d.placeSoon()
	default:
		d.tell(c.link, &wire.Request{Body: &wire.Request_Cancel{Cancel: c.request.GetId()}})
		d.finish(c, nil, c.contextErr())
		d.closeIfLeft(c.link)
	}
}

// finish gives a request its one result.
func (d *dispatcher) finish(c *call, value any, err error) {
	c.finished = true
	for _, stop := range c.stops {
		stop()
	}
	if c.link != nil {
		delete(c.link.sent, c.request.GetId())
	}
	if key := (kindAndKey{c.to.kind, c.key}); c.link != nil && c.key != "" {
		if d.inUse[key] = (keyUse{c.link, d.inUse[key].count - 1}); d.inUse[key].count == 0 {
			delete(d.inUse, key)
		}
		if d.held[key] && d.inUse[key].count == 0 {
			d.placeSoon()
		}
	}
	c.done(value, err)
}

func (d *dispatcher) receiveReply(r replied) {
	l := r.link
	if l.closed {
		return
	}
	l.quiet = 0
	if c := l.sent[r.reply.GetId()]; c != nil {
		for i, arg := range c.args {
			if err := copyBack(arg, r.changed[uint32(i)]); err != nil && r.result.Err == nil {
				r.result = actors.Result{Err: annotate(err, fmt.Sprint("copy back argument ", i+1))}
			}
		}
		d.finish(c, r.result.Value, r.result.Err)
	}
	if l.session == 0 {
		l.session, l.failure = r.reply.GetSession(), nil
		d.placeSoon()
	}
	if r.reply.GetLeaving() && l.failure == nil {
		l.failure = errLeaving
		d.placeSoon()
	}
	if r.reply.GetSession() != l.session {
		d.close(l, errSessionEnded)
	}
	d.closeIfLeft(l)
}

// closeIfLeft tells a member that is leaving, by ending the session, that all its replies have arrived.
func (d *dispatcher) closeIfLeft(l *link) {
	if errors.Is(l.failure, errLeaving) && len(l.sent) == 0 {
		d.close(l, errLeaving)
	}
}

func (d *dispatcher) close(l *link, reason error) {
	if l.closed {
		return
	}
	l.closed, l.failure, l.quiet = true, reason, 0
	d.ctx.Stop(l.pid)
	for _, c := range l.sent {
		d.finish(c, nil, fmt.Errorf("%w: %v: %w", ErrDisconnected, l.route, reason))
	}
	for _, subscriber := range l.subscribers.Values() {
		d.ctx.Send(subscriber, &Unsubscribed{Kind: l.kind, Address: l.address, Reason: reason})
	}
	l.subscribers.Clear()
	d.placeSoon()
}

func (d *dispatcher) tick() {
	for to, l := range d.links {
		switch l.quiet++; {
		case l.closed && (l.session != 0 || l.quiet >= redialTicks):
			delete(d.links, to)
			// A member gets no requests that others could take until it has answered again.
			if slices.Contains(d.node.membersOf(to.kind), to.address) {
				d.connect(to).failure = l.failure
			}
		case l.quiet >= silentTicks:
			d.close(l, d.unanswered())
		case !l.closed && l.session != 0 && l.quiet%pingTicks == 0:
			d.ask(l, &wire.Request{Body: &wire.Request_Action{Action: wire.Action_PING}})
		}
	}
	d.placeSoon()
	d.ticker.Reset(tickTime)
}

func (d *dispatcher) stop() {
	for _, c := range d.waiting {
		if !c.finished {
			d.finish(c, nil, fmt.Errorf("%w: %w", ErrUnreachable, errNodeClosed))
		}
	}
	d.waiting = nil
	for _, l := range d.links {
		d.close(l, errNodeClosed)
	}
}
