package redefine

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/classloader"
	"github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// A switch on an enum tests either the ordinal, or the number that a table gives for it.
// Initializers make both, and none runs again. So that new code does not silently take the
// wrong case, ordinals must stay as they are, and the tables are filled in afresh.

const switchTablePrefix = "$SwitchMap$"

// enumConstants returns their names, by ordinal.
func enumConstants(file *classfile.File) (names []string) {
	for _, f := range file.Fields {
		if f.Flags&classfile.AccEnum != 0 {
			names = append(names, file.Utf8(f.Name))
		}
	}
	return names
}

func keepsOrdinals(c *model.Class, file *classfile.File) error {
	after := enumConstants(file)
	for ordinal, name := range enumConstants(c.File()) {
		if now := slices.Index(after, name); now >= 0 && now != ordinal && c.State() == model.Initialized {
			return refuse(SchemaChanged, c, "the ordinal of %s changed from %d to %d", name, ordinal, now)
		}
	}
	return nil
}

// switchCase is what the initializer of one of javac's tables stores.
type switchCase struct {
	table, enum, constant string
	number                int32
}

// switchCases reads the statements "table[Enum.CONSTANT.ordinal()] = number" of a verified file.
func switchCases(file *classfile.File) (cases []switchCase) {
	i := slices.IndexFunc(file.Methods, func(m classfile.Member) bool { return file.Utf8(m.Name) == "<clinit>" })
	if i < 0 || file.Flags&classfile.AccSynthetic == 0 {
		return nil
	}
	initializer, _ := file.Code(&file.Methods[i])
	var next switchCase
	for code, at, length := initializer.Bytecode, 0, 0; at < len(code); at += length {
		if length = bytecode.Length(code, at); length <= 0 || at+length > len(code) {
			return nil
		}
		switch op := bytecode.Op(code[at]); {
		case op == bytecode.Getstatic:
			class, name, _ := file.MemberRef(binary.BigEndian.Uint16(code[at+1:]))
			if strings.HasPrefix(name, switchTablePrefix) {
				next = switchCase{table: name}
			} else {
				next.enum, next.constant = file.ClassName(class), name
			}
		case op >= bytecode.Iconst1 && op <= bytecode.Iconst5:
			next.number = int32(op - bytecode.Iconst0)
		case op == bytecode.Bipush:
			next.number = int32(code[at+1])
		case op == bytecode.Sipush:
			next.number = int32(binary.BigEndian.Uint16(code[at+1:]))
		case op == bytecode.Iastore && next.table != "" && next.enum != "":
			cases, next = append(cases, next), switchCase{}
		}
	}
	return cases
}

// switchTables holds the new contents of a class's tables, by field.
type switchTables map[string]model.Handle

// makeSwitchTables may run class loaders.
func (r *Redefiner) makeSwitchTables(t *thread.Thread, c *model.Class, versions classloader.Versions) (switchTables, error) {
	if !r.classes.Options.ExtendedHCR || c.State() != model.Initialized {
		return nil, nil
	}
	tables := switchTables{}
	for _, k := range switchCases(versions[c]) {
		enum, err := r.classes.Load(t, c.Loader(), k.enum)
		if err != nil {
			return nil, r.unverified(t, c, err)
		}
		file := cmp.Or(versions[enum], enum.File())
		if file == nil {
			continue
		}
		if _, made := tables[k.table]; !made {
			// A constant that has been removed lives on, and still has a field.
			_, everHad := enum.SlotCounts()
			table, err := r.classes.Heap.NewArray(t, r.space.Known.ArrayOf(layout.Int), int32(max(len(file.Fields), everHad)))
			if err != nil {
				r.classes.Catch(t, err)
				return nil, refuse(OutOfMemory, c, "the heap has no room for %s", k.table)
			}
			tables[k.table] = t.Hold(table)
		}
		numbers := model.Elements[int32](tables[k.table].Get())
		if ordinal := slices.Index(enumConstants(file), k.constant); ordinal >= 0 && ordinal < len(numbers) {
			numbers[ordinal] = k.number
		}
	}
	return tables, nil
}

// install writes into a table that exists, since compiled code treats the field as a constant.
func (tables switchTables) install(c *model.Class) {
	for f := range c.Fields.All {
		table, made := tables[f.Name()]
		if !made || !f.IsStatic() || f.Descriptor() != "[I" {
			continue
		}
		if old := f.Get(model.Null).Ref(); old == model.Null {
			f.Set(model.Null, table.Value())
		} else {
			clear(model.Elements[int32](old))
			copy(model.Elements[int32](old), model.Elements[int32](table.Get()))
		}
	}
}
