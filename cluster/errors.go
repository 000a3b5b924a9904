package cluster

import (
	"context"
	"errors"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/cluster/wire"
	"github.com/troupe-vm/troupe/internal/embed/api"
)

// sentinels has the error that each wire.Error_Code stands for.
var sentinels = map[wire.Error_Code]error{
	wire.Error_CANCELED: context.Canceled, wire.Error_DEADLINE_EXCEEDED: context.DeadlineExceeded,
	wire.Error_CLOSED: troupe.ErrClosed, wire.Error_BUSY: troupe.ErrBusy, wire.Error_NULL_STRING: troupe.ErrNull,
	wire.Error_NOT_LISTED: ErrNotListed, wire.Error_STALE: ErrStale,
	wire.Error_UNREACHABLE: ErrUnreachable, wire.Error_DISCONNECTED: ErrDisconnected,
}

func meansNotStarted(code wire.Error_Code) bool {
	return code == wire.Error_UNREACHABLE || code == wire.Error_STALE || code == wire.Error_NOT_LISTED
}

// describedError has a message of its own, and wraps another error if that is not nil.
type describedError struct {
	message string
	cause   error
}

func (e describedError) Error() string { return e.message }
func (e describedError) Unwrap() error { return e.cause }

// maxErrors bounds the causes and suppressed exceptions of one error, which may share them many times over.
const maxErrors = 1 << 12

func encodeError(err error) *wire.Error {
	room := maxErrors
	return encodeChain(err, &room, false)
}

// encodeChain follows Unwrap, so that errors.Is and errors.As find the same at the other end. Of an
// error that wraps several, it keeps the first. Below an exception, the request has run, so an error
// that would say otherwise is about some other request, and only its message is sent.
//
//nolint:errorlint // each link of the chain is looked at by itself
func encodeChain(err error, room *int, hasRun bool) *wire.Error {
	if err == nil || *room == 0 {
		return nil
	}
	*room--
	if _, thrown := err.(*troupe.Exception); thrown {
		hasRun = true
	}
	out := &wire.Error{Message: validText(err.Error())}
	if several, ok := err.(interface{ Unwrap() []error }); ok && len(several.Unwrap()) > 0 {
		out.Cause = encodeChain(several.Unwrap()[0], room, hasRun)
	} else {
		out.Cause = encodeChain(errors.Unwrap(err), room, hasRun)
	}
	switch e := err.(type) {
	case *troupe.Exception:
		exception := &wire.Exception{Classes: []string{validText(e.ClassName)}, Stack: convertEach(e.Stack, encodeFrame)}
		if source := api.Public.Throwable(e); source != nil {
			exception.Classes = convertEach(*source.Class, validText)
		}
		for _, suppressed := range e.Suppressed {
			if encoded := encodeChain(suppressed, room, hasRun); encoded != nil {
				exception.Suppressed = append(exception.Suppressed, encoded)
			}
		}
		out.Message, out.Detail = validText(e.Message), &wire.Error_Exception{Exception: exception}
	case *troupe.ExitError:
		out.Detail = &wire.Error_ExitStatus{ExitStatus: int64(e.Code)}
	case *troupe.InternalError:
		out.Detail = &wire.Error_InternalReport{InternalReport: validText(e.Report)}
	default:
		for code, sentinel := range sentinels {
			if err == sentinel && (!hasRun || !meansNotStarted(code)) {
				out.Detail = &wire.Error_Code_{Code: code}
			}
		}
	}
	return out
}

func decodeError(e *wire.Error) error {
	if e == nil {
		return nil
	} else if thrown := decodeThrowable(e); thrown != nil {
		return thrown.Err
	} else if sentinel := sentinels[e.GetCode()]; sentinel != nil {
		return sentinel
	}
	switch detail := e.GetDetail().(type) {
	case *wire.Error_ExitStatus:
		return &troupe.ExitError{Code: int(detail.ExitStatus)}
	case *wire.Error_InternalReport:
		return &troupe.InternalError{Report: detail.InternalReport}
	}
	return describedError{e.GetMessage(), decodeError(e.GetCause())}
}

// decodeThrowable returns nil for an error that is not an exception.
func decodeThrowable(e *wire.Error) *api.Throwable {
	classes := api.Supertypes(e.GetException().GetClasses())
	if len(classes) == 0 {
		return nil
	}
	t := &api.Throwable{Class: &classes, Message: e.GetMessage(), Stack: convertEach(e.GetException().GetStack(), decodeFrame), Cause: decodeError(e.GetCause())}
	for _, encoded := range e.GetException().GetSuppressed() {
		if suppressed := decodeThrowable(encoded); suppressed != nil {
			t.Suppressed = append(t.Suppressed, suppressed)
		}
	}
	t.Err = api.Public.Exception(t)
	return t
}
