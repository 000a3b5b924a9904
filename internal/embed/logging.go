package embed

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/embed/api"
	"github.com/troupe-vm/troupe/internal/embed/gohost"
	"github.com/troupe-vm/troupe/internal/embed/javalog"
	"github.com/troupe-vm/troupe/internal/embed/shim"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// This file is the Go side of troupe.WithLogger. Package javalog has the Java side.

// LogTo sends Java's logging to a handler, in place of any earlier one. It comes before the host's first call.
func (b *backend) LogTo(ctx context.Context, handler slog.Handler) error {
	started, err := handOff(ctx, b, b.host.Service, nil, func(t *thread.Thread) (bool, error) { return b.installLogging(t, handler) })
	if err == nil && started {
		err = b.joinLogging(ctx, handler)
	}
	return err
}

// installLogging reports whether java.util.logging has started already, as it has after some agents, with its own manager.
func (b *backend) installLogging(t *thread.Thread, handler slog.Handler) (started bool, err error) {
	loader := b.host.Caller().Loader()
	first := loader.Find(javalog.Sink) == nil
	if first {
		if err := b.defineAll(t, javalog.BaseClasses()); err != nil {
			return false, err
		}
	}
	file := shim.Class{Name: "troupe/GoLogSink", Super: javalog.Sink, Methods: []shim.Method{javalog.IsEnabled, javalog.Publish, javalog.Configure}}
	sink, err := b.newPeer(t, loader, file, b.serveLog, handler, 0)
	if err != nil {
		return false, err
	}
	loader.Find(javalog.Sink).Field(javalog.SinkField).Set(model.Null, sink.Value())
	if err := b.replaceLoggerFinder(t); err != nil {
		return false, err
	}
	manager, err := b.Classes.Find(t, b.Classes.Boot, "java/util/logging/LogManager")
	if manager == nil || err != nil {
		return false, err
	}
	if first {
		if err := b.defineAll(t, javalog.LoggingClasses()); err != nil {
			return false, err
		}
	}
	const property = "java.util.logging.manager"
	if other, given := b.Options.Property(property); given {
		return false, fmt.Errorf("java.util.logging can have only one manager, and -D%s names %s", property, other)
	} else if manager.State() >= model.Initializing {
		return true, nil
	}
	build := b.Build(t)
	name, value := build.Name(property), build.Name(model.Dotted(javalog.Manager))
	if _, err := build.Result(value); err != nil {
		return false, err
	}
	_, err = b.Classes.CallStatic(t, "java/lang/System", "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;", name, value)
	return false, err
}

func (b *backend) defineAll(t *thread.Thread, files [][]byte) error {
	for _, file := range files {
		if _, err := b.Classes.Define(t, classloader.Definition{Loader: b.host.Caller().Loader(), Bytes: file}); err != nil {
			return err
		}
	}
	return nil
}

// replaceLoggerFinder stores ours where the JDK keeps the one that it has found. A service would need a file on the class path.
func (b *backend) replaceLoggerFinder(t *thread.Thread) error {
	finder, err := b.allocate(t, b.host.Caller().Loader().Find(javalog.Finder)) // it has no state to construct
	if err != nil {
		return err
	}
	public, err := b.Classes.Require(t, "java/lang/System$LoggerFinder")
	if err != nil {
		return err
	}
	lazy, err := b.Classes.Require(t, "jdk/internal/logger/LazyLoggers")
	if err != nil {
		return err
	}
	public.Field("service").Set(model.Null, finder.Value())
	lazy.Field("provider").Set(model.Null, finder.Value())
	// Until then, the JDK's own loggers write to the console, so as not to start java.util.logging.
	_, err = b.Classes.CallStatic(t, "jdk/internal/logger/BootstrapLogger", "redirectTemporaryLoggers", "()V")
	return err
}

// joinLogging gives the root logger our handler in place of the console's, and the level that the host has now.
func (b *backend) joinLogging(ctx context.Context, handler slog.Handler) (err error) {
	do := func(r api.Request, args ...any) (result any) {
		if r.Args = args; err == nil {
			result, err = b.Do(ctx, r)
		}
		return result
	}
	root, _ := b.public.Handle(do(api.Request{Action: api.CallStatic, Class: "java.util.logging.Logger", Member: "getLogger"}, ""))
	ofRoot := func(method string) api.Request {
		return api.Request{Action: api.CallMethod, Target: root, Member: method}
	}
	others, _ := do(ofRoot("getHandlers")).([]any)
	for _, other := range others {
		if h, _ := b.public.Handle(other); h.Class().Name() == javalog.ConsoleHandler || h.Class().Has(model.Dotted(javalog.Handler)) {
			do(ofRoot("removeHandler"), other)
		}
	}
	do(ofRoot("addHandler"), do(api.Request{Action: api.Construct, Class: model.Dotted(javalog.Handler)}))
	lowest := javalog.LowestEnabled(func(severity int32) bool { return isEnabled(ctx, handler, severity) })
	do(ofRoot("setLevel"), do(api.Request{Action: api.CallStatic, Class: "java.util.logging.Level", Member: "parse"}, fmt.Sprint(lowest)))
	return err
}

func (b *backend) serveLog(t *thread.Thread, m *model.Method, peer any, args thread.Args) (model.Value, error) {
	handler := peer.(slog.Handler)
	switch (shim.Method{Name: m.Name(), Descriptor: m.Descriptor()}) {
	case javalog.IsEnabled:
		return model.Bool(b.mayLog(t, handler, args.Int(1))), nil
	case javalog.Publish:
		return 0, b.publishLog(t, handler, args)
	}
	if value, changed := javalog.Setting(b.Heap.GoText(args.Ref(1)), b.Heap.GoText(args.Ref(2))); changed {
		text, err := b.Heap.NewStringFromGo(t, value)
		return text.Value(), err
	}
	return args.Ref(2).Value(), nil
}

func isEnabled(ctx context.Context, handler slog.Handler, severity int32) bool {
	level, ok := javalog.Level(severity)
	return ok && handler.Enabled(ctx, level)
}

// mayLog calls Enabled without a callback's coroutine, which would cost many times as much. If that
// panics the answer is true, so that publishLog meets the same panic and throws it as a callback's.
func (b *backend) mayLog(t *thread.Thread, handler slog.Handler, severity int32) (enabled bool) {
	ctx := t.HostContext
	if ctx == nil {
		ctx = context.Background()
	}
	t.Blocking(func() {
		returned := false
		defer func() {
			if !returned && recover() == nil {
				panic(errors.New("the Enabled method of WithLogger's handler has ended with runtime.Goexit"))
			}
		}()
		enabled = true
		enabled = isEnabled(ctx, handler, severity)
		returned = true
	})
	return enabled
}

// publishLog formats a message as the JDK's own console would.
func (b *backend) publishLog(t *thread.Thread, handler slog.Handler, args thread.Args) error {
	name, severity := t.Hold(args.Ref(1)), args.Int(2)
	bundle, key, parameters, thrown := t.Hold(args.Ref(3)), t.Hold(args.Ref(4)), t.Hold(args.Ref(5)), t.Hold(args.Ref(6))
	if !b.mayLog(t, handler, severity) {
		return nil
	}
	now := time.Now()
	message, err := b.Classes.CallStatic(t, "jdk/internal/logger/SimpleConsoleLogger",
		"getString", "(Ljava/util/ResourceBundle;Ljava/lang/String;)Ljava/lang/String;", bundle, key)
	if err == nil {
		message, err = b.Classes.CallStatic(t, "jdk/internal/logger/SimpleConsoleLogger$Formatting",
			"formatMessage", "(Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/String;", t.Hold(message.Ref()), parameters)
	}
	if err != nil {
		return err
	}
	level, _ := javalog.Level(severity)
	record := slog.NewRecord(now, level, b.Heap.GoText(message.Ref()), 0)
	record.AddAttrs(slog.String("logger", b.Heap.GoText(name.Get())))
	if thrown.Get() != model.Null {
		record.AddAttrs(slog.Any("error", loggedException{b.exception(t, thrown)}))
		b.trimHandles(t)
	}
	if failure := b.runHost(t, func(ctx context.Context, _ *gohost.Call) error {
		if handler.Enabled(ctx, level) {
			_ = handler.Handle(ctx, record) // as slog.Logger ignores it
		}
		return nil
	}); failure != nil {
		return b.throw(t, failure, goException)
	}
	return nil
}

// loggedException has the stack trace as its text, since most handlers print an error's text alone.
type loggedException struct{ exception error }

func (e loggedException) Error() string { return fmt.Sprintf("%+v", e.exception) }

func (e loggedException) Unwrap() error { return e.exception }
