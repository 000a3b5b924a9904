package ir

import (
	"slices"
	"strings"
)

var accessModes = []string{
	"get", "set", "getVolatile", "setVolatile", "getAcquire", "setRelease", "getOpaque", "setOpaque",
	"compareAndSet", "compareAndExchange", "compareAndExchangeAcquire", "compareAndExchangeRelease",
	"weakCompareAndSet", "weakCompareAndSetPlain", "weakCompareAndSetAcquire", "weakCompareAndSetRelease",
	"getAndSet", "getAndSetAcquire", "getAndSetRelease", "getAndAdd", "getAndAddAcquire", "getAndAddRelease",
	"getAndBitwiseOr", "getAndBitwiseOrAcquire", "getAndBitwiseOrRelease",
	"getAndBitwiseAnd", "getAndBitwiseAndAcquire", "getAndBitwiseAndRelease",
	"getAndBitwiseXor", "getAndBitwiseXorAcquire", "getAndBitwiseXorRelease",
}

// Polymorphic returns the operation that calls a signature-polymorphic method
// (JVMS 2.9.3). The names are enough, as only the boot loader can define these classes.
func Polymorphic(class, name string) (Op, bool) {
	class, ok := strings.CutPrefix(class, "java/lang/invoke/")
	if !ok {
		return 0, false
	}
	switch name {
	case "invoke", "invokeExact":
		return InvokeLinked, class == "MethodHandle"
	case "invokeBasic":
		return InvokeBasic, true
	case "linkToStatic":
		return LinkToStatic, true
	case "linkToSpecial":
		return LinkToSpecial, true
	case "linkToVirtual", "linkToInterface":
		return LinkToVirtual, true
	case "linkToNative":
		return LinkToNative, true
	}
	return InvokeLinked, class == "VarHandle" && slices.Contains(accessModes, name)
}
