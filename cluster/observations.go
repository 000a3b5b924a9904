package cluster

// The protobuf forms of what a VM says about itself: threads, statistics and events.

import (
	"time"

	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/cluster/wire"
)

func encodeFrame(f actors.Frame) *wire.Frame {
	return &wire.Frame{Class: validText(f.Class), Method: validText(f.Method), File: validText(f.File), Line: int32(f.Line)}
}

func decodeFrame(f *wire.Frame) actors.Frame {
	return actors.Frame{Class: f.GetClass(), Method: f.GetMethod(), File: f.GetFile(), Line: int(f.GetLine())}
}

func encodeThread(t actors.Thread) *wire.Thread {
	return &wire.Thread{Id: t.ID, Name: validText(t.Name), Daemon: t.Daemon, State: t.State, Stack: convertEach(t.Stack, encodeFrame)}
}

func decodeThread(t *wire.Thread) actors.Thread {
	return actors.Thread{ID: t.GetId(), Name: t.GetName(), Daemon: t.GetDaemon(), State: t.GetState(), Stack: convertEach(t.GetStack(), decodeFrame)}
}

func encodeStats(s actors.Stats) *wire.Stats {
	memory := func(m actors.Memory) *wire.Stats_Memory {
		return &wire.Stats_Memory{Used: m.Used, Committed: m.Committed, Max: m.Max}
	}
	effort := func(e actors.Effort) *wire.Stats_Effort {
		return &wire.Stats_Effort{Count: e.Count, Nanos: int64(e.Time)}
	}
	return &wire.Stats{
		Heap: memory(s.Heap), Eden: memory(s.Eden), Survivor: memory(s.Survivor), Old: memory(s.Old),
		Metadata: memory(s.Metadata), Code: memory(s.Code),
		Young: effort(s.Young), Full: effort(s.Full), Cycles: effort(s.Cycles), CyclePauses: effort(s.CyclePauses),
		Compilations:  effort(s.Compilations),
		ClassesLoaded: s.ClassesLoaded, ClassesUnloaded: s.ClassesUnloaded,
		Threads: s.Threads, DaemonThreads: s.DaemonThreads, PeakThreads: s.PeakThreads, StartedThreads: s.StartedThreads,
		AbandonedCalls: s.AbandonedCalls, DroppedEvents: s.DroppedEvents,
	}
}

func decodeStats(s *wire.Stats) actors.Stats {
	memory := func(m *wire.Stats_Memory) actors.Memory {
		return actors.Memory{Used: m.GetUsed(), Committed: m.GetCommitted(), Max: m.GetMax()}
	}
	effort := func(e *wire.Stats_Effort) actors.Effort {
		return actors.Effort{Count: e.GetCount(), Time: time.Duration(e.GetNanos())}
	}
	return actors.Stats{
		Heap: memory(s.GetHeap()), Eden: memory(s.GetEden()), Survivor: memory(s.GetSurvivor()), Old: memory(s.GetOld()),
		Metadata: memory(s.GetMetadata()), Code: memory(s.GetCode()),
		Young: effort(s.GetYoung()), Full: effort(s.GetFull()), Cycles: effort(s.GetCycles()), CyclePauses: effort(s.GetCyclePauses()),
		Compilations:  effort(s.GetCompilations()),
		ClassesLoaded: s.GetClassesLoaded(), ClassesUnloaded: s.GetClassesUnloaded(),
		Threads: s.GetThreads(), DaemonThreads: s.GetDaemonThreads(), PeakThreads: s.GetPeakThreads(), StartedThreads: s.GetStartedThreads(),
		AbandonedCalls: s.GetAbandonedCalls(), DroppedEvents: s.GetDroppedEvents(),
	}
}

// encodeEvent returns nil for an event that has no protobuf form.
func encodeEvent(event actors.Event) *wire.Event {
	out := new(wire.Event)
	switch e := event.(type) {
	case *actors.ThreadStarted:
		out.Kind = &wire.Event_ThreadStarted{ThreadStarted: encodeThread(e.Thread)}
	case *actors.ThreadEnded:
		out.Kind = &wire.Event_ThreadEnded{ThreadEnded: encodeThread(e.Thread)}
	case *actors.ThreadAttached:
		out.Kind = &wire.Event_ThreadAttached{ThreadAttached: encodeThread(e.Thread)}
	case *actors.ThreadDetached:
		out.Kind = &wire.Event_ThreadDetached{ThreadDetached: encodeThread(e.Thread)}
	case *actors.ClassLoaded:
		out.Kind = &wire.Event_ClassLoaded_{ClassLoaded: &wire.Event_ClassLoaded{Name: validText(e.Name), Source: validText(e.Source)}}
	case *actors.Collected:
		out.Kind = &wire.Event_Collected{Collected: &wire.Event_Collection{Full: e.Full, Cause: e.Cause, Before: e.Before, After: e.After, Nanos: int64(e.Pause)}}
	case *actors.CycleEnded:
		out.Kind = &wire.Event_CycleEnded{CycleEnded: &wire.Event_Collection{Cause: e.Cause, Before: e.Before, After: e.After, Nanos: int64(e.Duration)}}
	default:
		return nil
	}
	return out
}

// decodeEvent returns nil for an event that only a later version knows.
func decodeEvent(event *wire.Event) actors.Event {
	switch e := event.GetKind().(type) {
	case *wire.Event_ThreadStarted:
		return &actors.ThreadStarted{Thread: decodeThread(e.ThreadStarted)}
	case *wire.Event_ThreadEnded:
		return &actors.ThreadEnded{Thread: decodeThread(e.ThreadEnded)}
	case *wire.Event_ThreadAttached:
		return &actors.ThreadAttached{Thread: decodeThread(e.ThreadAttached)}
	case *wire.Event_ThreadDetached:
		return &actors.ThreadDetached{Thread: decodeThread(e.ThreadDetached)}
	case *wire.Event_ClassLoaded_:
		return &actors.ClassLoaded{Name: e.ClassLoaded.GetName(), Source: e.ClassLoaded.GetSource()}
	case *wire.Event_Collected:
		c := e.Collected
		return &actors.Collected{Full: c.GetFull(), Cause: c.GetCause(), Before: c.GetBefore(), After: c.GetAfter(), Pause: time.Duration(c.GetNanos())}
	case *wire.Event_CycleEnded:
		c := e.CycleEnded
		return &actors.CycleEnded{Cause: c.GetCause(), Before: c.GetBefore(), After: c.GetAfter(), Duration: time.Duration(c.GetNanos())}
	}
	return nil
}
