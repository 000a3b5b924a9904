package troupe

import (
	"errors"

	"github.com/troupe-vm/troupe/internal/embed/api"
)

// publicTypes implements api.PublicTypes.
type publicTypes struct{}

func (publicTypes) Object(h *api.Handle) any { return (*Object)(h) }

func (publicTypes) Handle(value any) (*api.Handle, bool) {
	o, ok := objectIn(value)
	return o.handle(), ok
}

func (publicTypes) Exception(t *api.Throwable) error {
	e := &Exception{ClassName: t.Class.Name(), Message: t.Message, Stack: t.Stack, source: t}
	for _, suppressed := range t.Suppressed {
		e.Suppressed = append(e.Suppressed, suppressed.Err.(*Exception)) //nolint:errorlint // this method has made it
	}
	return e
}

func (publicTypes) Throwable(err error) *api.Throwable {
	if e, _ := errors.AsType[*Exception](err); e != nil {
		return e.source
	}
	return nil
}

func (publicTypes) ExitError(status int) error { return &ExitError{Code: status} }

func (publicTypes) InternalError(report string) error { return &InternalError{Report: report} }
