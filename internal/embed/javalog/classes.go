package javalog

import (
	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classgen"
	"github.com/troupe-vm/troupe/internal/embed/shim"
	"github.com/troupe-vm/troupe/internal/layout"
)

// A runtime may have no compiler, so the classes are written as bytecode. Each method's comment has its Java.

// The classes, which belong to the system class loader, where java.util.logging looks for them.
const (
	// Sink is the superclass of the Go side, whose one instance is in its static field SinkField.
	Sink      = "troupe/LogSink"
	SinkField = "logSink"

	Finder  = "troupe/LoggerFinder"
	Manager = "troupe/LogManager"
	Handler = "troupe/LogHandler"

	systemLogger = "troupe/SystemLogger"
	logger       = "troupe/Logger"
)

// The methods of Sink, which a shim overrides.
var (
	// IsEnabled takes a level's value.
	IsEnabled = shim.Method{Name: "isEnabled", Descriptor: "(I)Z"}
	// Publish takes a logger's name, a level's value, and then a bundle, a message, its parameters and an exception.
	// Any object may be null. It asks the host about the level first.
	Publish = shim.Method{Name: "publish", Descriptor: "(" + text + "I" + bundle + text + parameters + throwable + ")V"}
	// Configure takes a property's name and value, and applies Setting.
	Configure = shim.Method{Name: "configure", Descriptor: "(" + text + text + ")" + text}
)

// The JDK's classes.
const (
	object      = "java/lang/Object"
	baseManager = "java/util/logging/LogManager"
	baseLogger  = "java/util/logging/Logger"
	baseHandler = "java/util/logging/Handler"
	level       = "java/util/logging/Level"
	record      = "java/util/logging/LogRecord"
	systemLevel = "java/lang/System$Logger$Level"
)

// Descriptors.
const (
	text       = "Ljava/lang/String;"
	bundle     = "Ljava/util/ResourceBundle;"
	parameters = "[Ljava/lang/Object;"
	throwable  = "Ljava/lang/Throwable;"
	levelType  = "L" + level + ";"
	loggerType = "L" + baseLogger + ";"
)

// BaseClasses returns the class files that need only java.base, in an order in which they can be defined.
func BaseClasses() [][]byte { return [][]byte{sinkClass(), systemLoggerClass(), finderClass()} }

// LoggingClasses returns those that need the module java.logging.
func LoggingClasses() [][]byte { return [][]byte{handlerClass(), loggerClass(), managerClass()} }

// class and code add this package's idioms.
type (
	class struct{ *classgen.Class }
	code  struct{ *classgen.Code }
)

func newClass(name, super string, interfaces ...string) class {
	return class{classgen.New(classfile.Java5, classfile.AccPublic|classfile.AccSuper, name, super, interfaces...)}
}

func (c class) method(name, descriptor string, write func(code)) {
	const maxStack = 8
	flags := uint16(classfile.AccPublic)
	if name == "<clinit>" {
		flags = classfile.AccStatic
	}
	c.AddMethod(flags, name, descriptor, maxStack, func(body *classgen.Code) { write(code{body}) })
}

func (c class) defaultConstructor(super string) {
	c.method("<init>", "()V", func(c code) {
		c.load(0)
		c.Call(bytecode.Invokespecial, super, "<init>", "()V")
		c.Return(layout.Void)
	})
}

// load pushes references, of which 0 is this.
func (c code) load(locals ...uint8) {
	for _, local := range locals {
		c.Load(layout.Ref, local)
	}
}

func (c code) loadSink() { c.OfField(bytecode.Getstatic, Sink, SinkField, "L"+Sink+";") }

func (c code) callSink(m shim.Method) { c.Call(bytecode.Invokevirtual, Sink, m.Name, m.Descriptor) }

// construct makes an object whose constructor takes the string that argument pushes.
func (c code) construct(class string, argument func()) {
	c.OfClass(bytecode.New, class)
	c.Op(bytecode.Dup)
	argument()
	c.Call(bytecode.Invokespecial, class, "<init>", "("+text+")V")
}

func sinkClass() []byte {
	c := newClass(Sink, object)
	c.AddField(classfile.AccStatic|classfile.AccVolatile, SinkField, "L"+Sink+";")
	c.defaultConstructor(object)
	for _, m := range []shim.Method{IsEnabled, Publish, Configure} {
		c.AddNative(classfile.AccPublic, m.Name, m.Descriptor)
	}
	return c.Bytes()
}

func systemLoggerClass() []byte {
	const takesLevel = "(L" + systemLevel + ";"
	loadName := func(c code) {
		c.load(0)
		c.OfField(bytecode.Getfield, systemLogger, "name", text)
	}
	loadSeverity := func(c code) {
		c.load(1)
		c.Call(bytecode.Invokevirtual, systemLevel, "getSeverity", "()I")
	}
	c := newClass(systemLogger, object, "java/lang/System$Logger")
	c.AddField(classfile.AccPrivate|classfile.AccFinal, "name", text)
	// this.name = name;
	c.method("<init>", "("+text+")V", func(c code) {
		c.load(0)
		c.Call(bytecode.Invokespecial, object, "<init>", "()V")
		c.load(0, 1)
		c.OfField(bytecode.Putfield, systemLogger, "name", text)
		c.Return(layout.Void)
	})
	// return name;
	c.method("getName", "()"+text, func(c code) {
		loadName(c)
		c.Return(layout.Ref)
	})
	// return sink.isEnabled(level.getSeverity());
	c.method("isLoggable", takesLevel+")Z", func(c code) {
		c.loadSink()
		loadSeverity(c)
		c.callSink(IsEnabled)
		c.Return(layout.Int)
	})
	// sink.publish(name, level.getSeverity(), bundle, message, parameters, thrown), with null for the one that it lacks.
	for _, last := range []string{parameters, throwable} {
		c.method("log", takesLevel+bundle+text+last+")V", func(c code) {
			c.loadSink()
			loadName(c)
			loadSeverity(c)
			c.load(2, 3, 4)
			c.Op(bytecode.AconstNull)
			if last == throwable {
				c.Op(bytecode.Swap)
			}
			c.callSink(Publish)
			c.Return(layout.Void)
		})
	}
	return c.Bytes()
}

func finderClass() []byte {
	const super = "java/lang/System$LoggerFinder"
	c := newClass(Finder, super)
	c.defaultConstructor(super)
	// return new SystemLogger(name);
	c.method("getLogger", "("+text+"Ljava/lang/Module;)Ljava/lang/System$Logger;", func(c code) {
		c.construct(systemLogger, func() { c.load(1) })
		c.Return(layout.Ref)
	})
	return c.Bytes()
}

func handlerClass() []byte {
	c := newClass(Handler, baseHandler)
	c.defaultConstructor(baseHandler)
	for _, name := range []string{"flush", "close"} {
		c.method(name, "()V", func(c code) { c.Return(layout.Void) })
	}
	// if (isLoggable(r)) sink.publish(r.getLoggerName(), r.getLevel().intValue(), r.getResourceBundle(), ...);
	c.method("publish", "(L"+record+";)V", func(c code) {
		get := func(name, result string) {
			c.load(1)
			c.Call(bytecode.Invokevirtual, record, name, "()"+result)
		}
		c.load(0, 1)
		c.Call(bytecode.Invokevirtual, baseHandler, "isLoggable", "(L"+record+";)Z")
		c.Skip(bytecode.Ifeq, func() {
			c.loadSink()
			get("getLoggerName", text)
			get("getLevel", levelType)
			c.Call(bytecode.Invokevirtual, level, "intValue", "()I")
			get("getResourceBundle", bundle)
			get("getMessage", text)
			get("getParameters", parameters)
			get("getThrown", throwable)
			c.callSink(Publish)
		})
		c.Return(layout.Void)
	})
	return c.Bytes()
}

// loggerClass asks the host in isLoggable, which all of a logger's methods call before they make a record.
func loggerClass() []byte {
	const isLoggable = "(" + levelType + ")Z"
	c := newClass(logger, baseLogger)
	c.AddField(classfile.AccPrivate|classfile.AccStatic|classfile.AccFinal, "HOSTS", levelType)
	// HOSTS = Level.parse(hostsLevel);
	c.method("<clinit>", "()V", func(c code) {
		c.String(hostsLevel)
		c.Call(bytecode.Invokestatic, level, "parse", "("+text+")"+levelType)
		c.OfField(bytecode.Putstatic, logger, "HOSTS", levelType)
		c.Return(layout.Void)
	})
	// super(name, null);
	c.method("<init>", "("+text+")V", func(c code) {
		c.load(0, 1)
		c.Op(bytecode.AconstNull)
		c.Call(bytecode.Invokespecial, baseLogger, "<init>", "("+text+text+")V")
		c.Return(layout.Void)
	})
	// if (super.isLoggable(HOSTS) && !super.isLoggable(Level.ALL)) return sink.isEnabled(level.intValue());
	// return super.isLoggable(level);
	c.method("isLoggable", isLoggable, func(c code) {
		passes := func(class, field string) {
			c.load(0)
			c.OfField(bytecode.Getstatic, class, field, levelType)
			c.Call(bytecode.Invokespecial, baseLogger, "isLoggable", isLoggable)
		}
		passes(logger, "HOSTS")
		c.Skip(bytecode.Ifeq, func() {
			passes(level, "ALL")
			c.Skip(bytecode.Ifne, func() {
				c.loadSink()
				c.load(1)
				c.Call(bytecode.Invokevirtual, level, "intValue", "()I")
				c.callSink(IsEnabled)
				c.Return(layout.Int)
			})
		})
		c.load(0, 1)
		c.Call(bytecode.Invokespecial, baseLogger, "isLoggable", isLoggable)
		c.Return(layout.Int)
	})
	return c.Bytes()
}

func managerClass() []byte {
	const getProperty, addLogger = "(" + text + ")" + text, "(" + loggerType + ")Z"
	c := newClass(Manager, baseManager)
	c.defaultConstructor(baseManager)
	// return sink.configure(name, super.getProperty(name));
	c.method("getProperty", getProperty, func(c code) {
		c.loadSink()
		c.load(1, 0, 1)
		c.Call(bytecode.Invokespecial, baseManager, "getProperty", getProperty)
		c.callSink(Configure)
		c.Return(layout.Ref)
	})
	// Logger.getLogger offers a new logger, and if that is refused, takes the one that has its name.
	//
	// if (l.getClass() == Logger.class && l != Logger.global) {
	//     super.addLogger(new troupe.Logger(l.getName()));
	//     return false;
	// }
	// return super.addLogger(l);
	c.method("addLogger", addLogger, func(c code) {
		c.load(1)
		c.Call(bytecode.Invokevirtual, object, "getClass", "()Ljava/lang/Class;")
		c.OfClass(bytecode.LdcW, baseLogger)
		c.Skip(bytecode.IfAcmpne, func() {
			c.load(1)
			c.OfField(bytecode.Getstatic, baseLogger, "global", loggerType)
			c.Skip(bytecode.IfAcmpeq, func() {
				c.load(0)
				c.construct(logger, func() {
					c.load(1)
					c.Call(bytecode.Invokevirtual, baseLogger, "getName", "()"+text)
				})
				c.Call(bytecode.Invokespecial, baseManager, "addLogger", addLogger)
				c.Op(bytecode.Iconst0)
				c.Return(layout.Int)
			})
		})
		c.load(0, 1)
		c.Call(bytecode.Invokespecial, baseManager, "addLogger", addLogger)
		c.Return(layout.Int)
	})
	return c.Bytes()
}
