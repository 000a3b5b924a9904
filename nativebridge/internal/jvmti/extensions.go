package jvmti

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/gate"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/thread"
)

// The extensions are HotSpot's, under its names, since agents look for them by those.

// The numbers of the extension functions, which follow those of jvmti.h in the table.
const (
	isClassUnloadingEnabledNumber = 157 + iota
	getVirtualThreadNumber
	getCarrierThreadNumber
)

// parameter describes one parameter of an extension.
type parameter struct {
	name           string
	kind, baseType int32
}

// Values of jvmtiParamKind and jvmtiParamTypes.
const (
	kindIn, kindInPointer, kindOut                = 91, 92, 96
	typeBoolean, typeThread, typeChar, typeJNIEnv = 108, 110, 115, 117
)

// parameterInfo is a jvmtiParamInfo.
type parameterInfo struct {
	name           mem.Addr
	kind, baseType int32
	_              bool // null_ok, which holds for none of them
}

// extensionInfo is what jvmtiExtensionFunctionInfo and jvmtiExtensionEventInfo have in common, after their first fields.
type extensionInfo struct {
	id, description mem.Addr
	count           int32
	parameters      mem.Addr
}

func describeExtension(id, description string, parameters ...parameter) extensionInfo {
	at := allocate(len(parameters) * mem.SizeOf[parameterInfo]())
	for i, p := range parameters {
		mem.Slice[parameterInfo](at, len(parameters))[i] = parameterInfo{name: newText(p.name), kind: p.kind, baseType: p.baseType}
	}
	return extensionInfo{newText("com.sun.hotspot." + id), newText(description), int32(len(parameters)), at}
}

func (c *call) getExtensionFunctions() status {
	type functionInfo struct {
		code mem.Addr
		extensionInfo
		errorCount int32
		errors     mem.Addr
	}
	describe := func(number int, info extensionInfo, errors ...status) functionInfo {
		var at mem.Addr
		if len(errors) > 0 {
			at = allocate(len(errors) * mem.SizeOf[status]())
			copy(mem.Slice[status](at, len(errors)), errors)
		}
		return functionInfo{c.entries.Entry(number), info, int32(len(errors)), at}
	}
	return putList(c, 1, []functionInfo{
		describe(isClassUnloadingEnabledNumber, describeExtension("functions.IsClassUnloadingEnabled", "Whether unused classes are unloaded",
			parameter{"enabled", kindOut, typeBoolean})),
		describe(getVirtualThreadNumber, describeExtension("functions.GetVirtualThread", "The virtual thread that a platform thread carries, or null",
			parameter{"carrier", kindIn, typeThread}, parameter{"virtual", kindOut, typeThread}), mustPossessCapability, invalidThread),
		describe(getCarrierThreadNumber, describeExtension("functions.GetCarrierThread", "The carrier of a virtual thread, or null",
			parameter{"virtual", kindIn, typeThread}, parameter{"carrier", kindOut, typeThread}), mustPossessCapability, invalidThread),
	})
}

func (c *call) getExtensionEvents() status {
	type eventInfo struct {
		index int32
		extensionInfo
	}
	describe := func(ev event, id, description string, subject parameter) eventInfo {
		return eventInfo{firstEvent + int32(ev), describeExtension("events."+id, description, parameter{"jni", kindInPointer, typeJNIEnv}, subject)}
	}
	virtual := parameter{"virtual", kindIn, typeThread}
	return putList(c, 1, []eventInfo{
		describe(classUnload, "ClassUnload", "A class has been unloaded", parameter{"name", kindInPointer, typeChar}),
		describe(virtualThreadMount, "VirtualThreadMount", "A virtual thread has been mounted", virtual),
		describe(virtualThreadUnmount, "VirtualThreadUnmount", "A virtual thread is about to be unmounted", virtual),
	})
}

func (c *call) setExtensionEventCallback() status {
	number := c.int(1) - firstEvent
	if number < 0 || number >= int32(firstStandardEvent) {
		return illegalArgument
	}
	c.env.callbacks[number].Store(c.frame.Arg(2))
	return ok
}

func (c *call) isClassUnloadingEnabled() status { return put(c, 1, !c.Options.KeepClasses) }

// unloading queues the ClassUnload events of a collection.
func (a *Agents) unloading(dead model.Unloading) {
	if !a.wants(classUnload) {
		return
	}
	var names []string
	for _, c := range dead.Classes {
		if !c.IsArray() {
			names = append(names, c.Name())
		}
	}
	a.postLater(func(t *thread.Thread) {
		for _, name := range names {
			text := newText(name)
			a.post(t, classUnload, word(text))
			gate.Free(text)
		}
	})
}
