package classtest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
)

var opcodes = func() map[string]bytecode.Op {
	byName := map[string]bytecode.Op{}
	for op := range bytecode.JsrW + 1 {
		byName[op.String()] = op
	}
	return byName
}()

// Code assembles a Code attribute. Statements are separated by commas:
//
//	loop:                           a label
//	iinc 1 5                        an instruction whose operands are bytes
//	ifeq loop                       a branch
//	tableswitch else a b            the default, then the targets of 0, 1, ...; also lookupswitch
//	new java/lang/Object            an instruction that takes a class, then any bytes
//	getfield Owner name I           one that takes a member, then any bytes
//	ldc text                        a string
//	bytes 196 0                     anything at all
//	catch from to handler [class]   an entry of the exception table
//	line 7                          the source line of what follows
//	var from to name I 1            an entry of the LocalVariableTable
//	frame I Owner / top             a stack map for what follows: locals, then stack
//
// The types in a frame are top, I, F, D, J, null, this (uninitialized), @label (the
// result of the new at that label) and class names.
func (c *Class) Code(maxStack, maxLocals uint16, source string, attributes ...Attribute) Attribute {
	labels := map[string]int{}
	var a assembler
	for range 2 { // the first pass places the labels
		a = assembler{Class: c, labels: labels, tables: map[string][][]byte{}, lastFrame: -1}
		for statement := range strings.SplitSeq(source, ",") {
			if words := strings.Fields(statement); len(words) > 0 {
				a.statement(words[0], words[1:])
			}
		}
	}
	for _, name := range []string{"LineNumberTable", "LocalVariableTable", "StackMapTable"} {
		if a.tables[name] != nil {
			attributes = append(attributes, Attribute{name, a.counted(name)})
		}
	}
	body := slices.Concat(U2(maxStack, maxLocals), U4(len(a.code)), a.code, a.counted("handlers"), c.table(attributes))
	return Attribute{"Code", body}
}

type assembler struct {
	*Class
	labels    map[string]int
	code      []byte
	tables    map[string][][]byte
	lastFrame int
}

func number(word string) int {
	n, err := strconv.Atoi(word)
	if err != nil {
		panic(err)
	}
	return n
}

func (a *assembler) at(label string) uint16         { return uint16(a.labels[label]) }
func (a *assembler) emit(b ...byte)                 { a.code = append(a.code, b...) }
func (a *assembler) add(table string, entry []byte) { a.tables[table] = append(a.tables[table], entry) }

func (a *assembler) counted(table string) []byte {
	return append(U2(uint16(len(a.tables[table]))), slices.Concat(a.tables[table]...)...)
}

func (a *assembler) statement(head string, args []string) {
	switch op, isOp := opcodes[head]; {
	case strings.HasSuffix(head, ":"):
		a.labels[strings.TrimSuffix(head, ":")] = len(a.code)
	case head == "catch":
		var class uint16
		if len(args) > 3 {
			class = a.Class.Class(args[3])
		}
		a.add("handlers", U2(a.at(args[0]), a.at(args[1]), a.at(args[2]), class))
	case head == "line":
		a.add("LineNumberTable", U2(uint16(len(a.code)), uint16(number(args[0]))))
	case head == "var":
		start, end := a.at(args[0]), a.at(args[1])
		a.add("LocalVariableTable", U2(start, end-start, a.Utf8(args[2]), a.Utf8(args[3]), uint16(number(args[4]))))
	case head == "frame":
		a.frame(args)
	case isOp:
		args = a.instruction(op, args)
		fallthrough
	case head == "bytes":
		for _, word := range args {
			a.emit(byte(number(word)))
		}
	default:
		panic("unknown statement " + head)
	}
}

// instruction returns the arguments that are left to be written as bytes.
func (a *assembler) instruction(op bytecode.Op, args []string) []string {
	bci := len(a.code)
	offset := func(label string) []byte { return U4(a.labels[label] - bci) }
	constant := func(index uint16, used int) []string {
		a.emit(U2(index)...)
		return args[used:]
	}
	a.emit(byte(op))
	switch {
	case op == bytecode.GotoW, op == bytecode.JsrW:
		a.emit(offset(args[0])...)
	case op.IsBranch():
		a.emit(offset(args[0])[2:]...)
	case op.IsSwitch():
		a.emit(make([]byte, bytecode.SwitchOperands(bci)-len(a.code))...)
		a.emit(offset(args[0])...)
		if op == bytecode.Tableswitch {
			a.emit(append(U4(0), U4(len(args)-2)...)...)
		} else {
			a.emit(U4(len(args) - 1)...)
		}
		for key, label := range args[1:] {
			if op == bytecode.Lookupswitch {
				a.emit(U4(key)...)
			}
			a.emit(offset(label)...)
		}
	case op == bytecode.Ldc:
		a.emit(byte(a.Constant(classfile.TagString, U2(a.Utf8(args[0])))))
	case op >= bytecode.Getstatic && op <= bytecode.Putfield:
		return constant(a.Ref(classfile.TagFieldref, args[0], args[1], args[2]), 3)
	case op >= bytecode.Invokevirtual && op <= bytecode.Invokestatic:
		return constant(a.Ref(classfile.TagMethodref, args[0], args[1], args[2]), 3)
	case op == bytecode.Invokeinterface:
		return constant(a.Ref(classfile.TagInterfaceMethodref, args[0], args[1], args[2]), 3)
	case op == bytecode.New, op == bytecode.Anewarray, op == bytecode.Multianewarray,
		op == bytecode.Checkcast, op == bytecode.Instanceof:
		return constant(a.Class.Class(args[0]), 1)
	default:
		return args
	}
	return nil
}

func (a *assembler) frame(args []string) {
	const fullFrame, objectTag, uninitializedTag = 255, 7, 8
	entry := append([]byte{fullFrame}, U2(uint16(len(a.code)-a.lastFrame-1))...)
	locals, stack, _ := strings.Cut(strings.Join(args, " ")+" ", "/ ")
	for _, types := range [][]string{strings.Fields(locals), strings.Fields(stack)} {
		entry = append(entry, U2(uint16(len(types)))...)
		for _, t := range types {
			if tag := slices.Index([]string{"top", "I", "F", "D", "J", "null", "this"}, t); tag >= 0 {
				entry = append(entry, byte(tag))
			} else if t[0] == '@' {
				entry = append(append(entry, uninitializedTag), U2(a.at(t[1:]))...)
			} else {
				entry = append(append(entry, objectTag), U2(a.Class.Class(t))...)
			}
		}
	}
	a.add("StackMapTable", entry)
	a.lastFrame = len(a.code)
}
