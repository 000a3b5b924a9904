//go:build linux && amd64

package jdbc

import (
	"strings"

	op "github.com/troupe-vm/troupe/internal/bytecode"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/classfile/classgen"
)

// The loop over a ResultSet runs in Java, in a class that this file writes, since a runtime may have no compiler.
// The comment on each function gives the Java that it stands for. The fields are these:
//
//	ResultSet results;
//	int[] getters, fallbacks;  // for each column
//	Calendar calendar;         // null until it is needed
//	ByteBuffer buffer;         // in the form that batch.go decodes
//	volatile int complete;     // where the last complete row ends
//	int taken;                 // where the rows that Go has end
//	volatile boolean stopped;
//
// One thread calls fill, and any other may call take and stop meanwhile. Bytes before complete do not change, and
// the methods that replace or clear the buffer are synchronized, as take is. So no lock is needed for a row.

const (
	resultSetClass = "java.sql.ResultSet"
	bufferClass    = "java.nio.ByteBuffer"
	dateTimeClass  = "java.time.LocalDateTime"
	offsetClass    = "java.time.ZoneOffset"

	public, private = classfile.AccPublic, classfile.AccPrivate
	synchronized    = classfile.AccSynchronized
)

var batchFields = []struct {
	name, descriptor string
	flags            uint16
}{
	{"results", "Ljava/sql/ResultSet;", 0}, {"getters", "[I", 0}, {"fallbacks", "[I", 0},
	{"calendar", "Ljava/util/Calendar;", 0}, {"buffer", "Ljava/nio/ByteBuffer;", 0},
	{"complete", "I", classfile.AccVolatile}, {"taken", "I", 0}, {"stopped", "Z", classfile.AccVolatile},
}

// The class's methods.
const (
	mFill         = "fill(I)Z"
	mTake         = "take()[B"
	mTakeInto     = "takeInto(Ljava/nio/ByteBuffer;)I"
	mStop         = "stop()V"
	mNewCalendar  = "newCalendar()Ljava/util/Calendar;"
	mCalendar     = "calendar()Ljava/util/Calendar;"
	mClear        = "clear()V"
	mPutRow       = "putRow(I)V"
	mPutPrimitive = "putPrimitive(II)V"
	mPutBits      = "putBits(IJ)V"
	mRead         = "read(I)Ljava/lang/Object;"
	mGet          = "get(II)Ljava/lang/Object;"
	mPut          = "put(Ljava/lang/Object;)V"
	mSimplify     = "simplify(Ljava/lang/Object;)Ljava/lang/Object;"
	mPutBytes     = "putBytes([BI)V"
	mPutTime      = "putTime(Ljava/time/LocalDateTime;I)V"
	mBegin        = "begin(II)Ljava/nio/ByteBuffer;"
	mGrow         = "grow(I)V"
)

func batchClassFile() []byte {
	const maxStack = 8
	file := classgen.New(classfile.Java5, public|classfile.AccFinal|classfile.AccSuper, slashed(batchClass), slashed("java.lang.Object"))
	for _, f := range batchFields {
		file.AddField(private|f.flags, f.name, f.descriptor)
	}
	for _, m := range []struct {
		flags  uint16
		method string
		write  func(code)
	}{
		{public, "<init>(Ljava/sql/ResultSet;[I[I)V", code.constructor},
		{public, mFill, code.fill},
		{public | synchronized, mTake, code.take},
		{public | synchronized, mTakeInto, code.takeInto},
		{public, mStop, code.stop},
		{public | classfile.AccStatic, mNewCalendar, code.newCalendar},
		{private, mCalendar, code.calendar},
		{private | synchronized, mClear, code.clear},
		{private, mPutRow, code.putRow},
		{private, mPutPrimitive, code.putPrimitive},
		{private, mPutBits, code.putBits},
		{private, mRead, code.read},
		{private, mGet, code.get},
		{private, mPut, code.put},
		{private, mSimplify, code.simplify},
		{private, mPutBytes, code.putBytes},
		{private, mPutTime, code.putTime},
		{private, mBegin, code.begin},
		{private | synchronized, mGrow, code.grow},
	} {
		name, descriptor := splitMethod(m.method)
		file.AddMethod(m.flags, name, descriptor, maxStack, func(c *classgen.Code) { m.write(code{c}) })
	}
	return file.Bytes()
}

// constructor writes:
//
//	JDBCBatch(ResultSet results, int[] getters, int[] fallbacks) { ...; buffer = ByteBuffer.allocate(256); }
func (c code) constructor() {
	c.ops(op.Aload0).call(op.Invokespecial, "java.lang.Object", "<init>()V")
	c.ops(op.Aload0, op.Aload1).store("results")
	c.ops(op.Aload0, op.Aload2).store("getters")
	c.ops(op.Aload0, op.Aload3).store("fallbacks")
	c.ops(op.Aload0).int(256).static(bufferClass, "allocate(I)Ljava/nio/ByteBuffer;").store("buffer").ops(op.Return)
}

// fill writes:
//
//	boolean fill(int size) { // reports whether there may be more rows
//		clear();
//		do {
//			if (!results.next()) return false;
//			putRow(0);
//			complete = buffer.position();
//			if (stopped) { stopped = false; return true; }
//		} while (complete < size);
//		return true;
//	}
func (c code) fill() {
	c.ops(op.Aload0).own(mClear)
	c.Repeat(op.IfIcmplt, func() {
		c.load("results").results("next()Z").Skip(op.Ifne, func() { c.ops(op.Iconst0, op.Ireturn) })
		c.ops(op.Aload0, op.Iconst0).own(mPutRow)
		c.ops(op.Aload0).load("buffer").virtual(bufferClass, "position()I").store("complete")
		c.load("stopped").Skip(op.Ifeq, func() { c.ops(op.Aload0, op.Iconst0).store("stopped").ops(op.Iconst1, op.Ireturn) })
		c.load("complete").ops(op.Iload1)
	})
	c.ops(op.Iconst1, op.Ireturn)
}

// take writes:
//
//	byte[] take() { return Arrays.copyOfRange(buffer.array(), taken, taken = complete); }
func (c code) take() {
	c.load("buffer").virtual(bufferClass, "array()[B").load("taken")
	c.ops(op.Aload0).load("complete").ops(op.DupX1).store("taken")
	c.static("java.util.Arrays", "copyOfRange([BII)[B").ops(op.Areturn)
}

// takeInto writes the following, which is only for the thread that calls fill.
//
//	int takeInto(ByteBuffer to) { // returns 0 if the rows do not fit
//		if (complete - taken <= to.remaining()) { to.put(buffer.array(), taken, complete - taken); taken = complete; }
//		return to.position();
//	}
func (c code) takeInto() {
	size := func() code { return c.load("complete").load("taken").ops(op.Isub) }
	size().ops(op.Aload1).virtual(bufferClass, "remaining()I").Skip(op.IfIcmpgt, func() {
		c.ops(op.Aload1).load("buffer").virtual(bufferClass, "array()[B").load("taken")
		size().virtual(bufferClass, "put([BII)Ljava/nio/ByteBuffer;").ops(op.Pop)
		c.ops(op.Aload0).load("complete").store("taken")
	})
	c.ops(op.Aload1).virtual(bufferClass, "position()I").ops(op.Ireturn)
}

// stop writes:
//
//	void stop() { stopped = true; }
func (c code) stop() { c.ops(op.Aload0, op.Iconst1).store("stopped").ops(op.Return) }

// clear writes:
//
//	void clear() { buffer.clear(); complete = 0; taken = 0; }
func (c code) clear() {
	c.load("buffer").virtual(bufferClass, "clear()Ljava/nio/ByteBuffer;").ops(op.Pop)
	c.ops(op.Aload0, op.Iconst0).store("complete")
	c.ops(op.Aload0, op.Iconst0).store("taken").ops(op.Return)
}

// newCalendar writes the following. Like Go's, that calendar is Gregorian before 1582 too.
//
//	static Calendar newCalendar() { return GregorianCalendar.from(Instant.EPOCH.atZone(ZoneOffset.UTC)); }
func (c code) newCalendar() {
	c.constant("java.time.Instant", "EPOCH").constant(offsetClass, "UTC")
	c.virtual("java.time.Instant", "atZone(Ljava/time/ZoneId;)Ljava/time/ZonedDateTime;")
	c.static("java.util.GregorianCalendar", "from(Ljava/time/ZonedDateTime;)Ljava/util/GregorianCalendar;").ops(op.Areturn)
}

// calendar writes:
//
//	Calendar calendar() { if (calendar == null) calendar = newCalendar(); return calendar; }
func (c code) calendar() {
	c.load("calendar").Skip(op.Ifnonnull, func() { c.ops(op.Aload0).static(batchClass, mNewCalendar).store("calendar") })
	c.load("calendar").ops(op.Areturn)
}

// putRow writes:
//
//	void putRow(int i) {
//		begin(tagRow, 0);
//		for (; i < getters.length; i++) {
//			if (getters[i] >= getLong) putPrimitive(getters[i], i + 1);
//			else put(read(i));
//		}
//	}
func (c code) putRow() {
	c.item(tagRow, 0).ops(op.Pop)
	c.Repeat(op.Goto, func() {
		c.ops(op.Iload1).load("getters").ops(op.Arraylength).Skip(op.IfIcmplt, func() { c.ops(op.Return) })
		getter := func() code { return c.load("getters").ops(op.Iload1, op.Iaload) }
		getter().int(int(getLong)).Skip(op.IfIcmplt, func() {
			c.ops(op.Aload0)
			getter().ops(op.Iload1, op.Iconst1, op.Iadd).own(mPutPrimitive)
		})
		getter().int(int(getLong)).Skip(op.IfIcmpge, func() { c.ops(op.Aload0, op.Aload0, op.Iload1).own(mRead).own(mPut) })
		c.ops(op.Iload1, op.Iconst1, op.Iadd, op.Istore1)
	})
}

// putPrimitive writes:
//
//	void putPrimitive(int getter, int column) {
//		if (getter == getLong) putBits(tagInt, results.getLong(column));
//		else if (getter == getDouble) putBits(tagFloat, Double.doubleToRawLongBits(results.getDouble(column)));
//		else if (results.getBoolean(column)) begin(tagBool, 1).put((byte) 1);
//		else if (results.wasNull()) begin(tagNull, 0);
//		else begin(tagBool, 1).put((byte) 0);
//	}
func (c code) putPrimitive() {
	column := func() code { return c.load("results").ops(op.Iload2) }
	number := func(g getter, t tag, bits func()) {
		c.ops(op.Iload1).int(int(g)).Skip(op.IfIcmpne, func() {
			c.ops(op.Aload0).int(int(t))
			bits()
			c.own(mPutBits).ops(op.Return)
		})
	}
	number(getLong, tagInt, func() { column().results("getLong(I)J") })
	number(getDouble, tagFloat, func() { column().results("getDouble(I)D").static("java.lang.Double", "doubleToRawLongBits(D)J") })
	boolean := func(value op.Op) {
		c.item(tagBool, 1).ops(value).virtual(bufferClass, "put(B)Ljava/nio/ByteBuffer;").ops(op.Return)
	}
	column().results("getBoolean(I)Z").Skip(op.Ifeq, func() { boolean(op.Iconst1) })
	c.returnIfNull()
	boolean(op.Iconst0)
}

// putBits writes:
//
//	void putBits(int tag, long bits) { if (bits == 0 && results.wasNull()) begin(tagNull, 0); else begin(tag, 8).putLong(bits); }
func (c code) putBits() {
	c.ops(op.Lload2, op.Lconst0, op.Lcmp).Skip(op.Ifne, c.returnIfNull)
	c.ops(op.Aload0, op.Iload1).int(8).own(mBegin).ops(op.Lload2).virtual(bufferClass, "putLong(J)Ljava/nio/ByteBuffer;").ops(op.Return)
}

func (c code) returnIfNull() {
	c.load("results").results("wasNull()Z").Skip(op.Ifeq, func() { c.item(tagNull, 0).ops(op.Return) })
}

// read writes the following. A driver that lacks a getter may throw anything, AbstractMethodError included.
// Once a getter has given a value, the driver has it, and what it throws is an error. No driver lacks getObject,
// so the fallback of that is only for the one value.
//
//	Object read(int i) {
//		try {
//			Object v = get(getters[i], i + 1);
//			if (v != null && getters[i] != getObject) fallbacks[i] = getters[i];
//			return v;
//		} catch (Throwable e) {
//			if (e instanceof VirtualMachineError || getters[i] == fallbacks[i]) throw e;
//			if (getters[i] == getObject) return get(fallbacks[i], i + 1);
//			getters[i] = fallbacks[i];
//			return read(i);
//		}
//	}
func (c code) read() {
	element := func(array string) code { return c.load(array).ops(op.Iload1, op.Iaload) }
	get := func(array string) code {
		c.ops(op.Aload0)
		return element(array).ops(op.Iload1, op.Iconst1, op.Iadd).own(mGet)
	}
	assign := func(to, from string) {
		c.load(to).ops(op.Iload1)
		element(from).ops(op.Iastore)
	}
	c.Try(func() {
		get("getters").ops(op.Dup).Skip(op.Ifnull, func() {
			element("getters").int(int(getObject)).Skip(op.IfIcmpeq, func() { assign("fallbacks", "getters") })
		})
		c.ops(op.Areturn)
	})
	c.ops(op.Dup).class(op.Instanceof, "java.lang.VirtualMachineError").Skip(op.Ifeq, func() { c.ops(op.Athrow) })
	element("getters")
	element("fallbacks").Skip(op.IfIcmpne, func() { c.ops(op.Athrow) })
	c.ops(op.Pop)
	element("getters").int(int(getObject)).Skip(op.IfIcmpne, func() { get("fallbacks").ops(op.Areturn) })
	assign("getters", "fallbacks")
	c.ops(op.Aload0, op.Iload1).own(mRead).ops(op.Areturn)
}

// get writes:
//
//	Object get(int getter, int column) { if (getter == getObject) return results.getObject(column); ... }
func (c code) get() {
	column := func() code { return c.load("results").ops(op.Iload2) }
	plain := func(method string) func() { return func() { column().results(method) } }
	as := func(class string) func() {
		return func() { column().class(op.LdcW, class).results("getObject(ILjava/lang/Class;)Ljava/lang/Object;") }
	}
	inUTC := func(name string) func() {
		return func() {
			column().ops(op.Aload0).own(mCalendar).results("get" + name + "(ILjava/util/Calendar;)Ljava/sql/" + name + ";")
		}
	}
	object := plain("getObject(I)Ljava/lang/Object;")
	for g, write := range []func(){
		getObject:         object,
		getString:         plain("getString(I)Ljava/lang/String;"),
		getBytes:          plain("getBytes(I)[B"),
		getLocalDateTime:  as(dateTimeClass),
		getLocalDate:      as("java.time.LocalDate"),
		getLocalTime:      as("java.time.LocalTime"),
		getOffsetDateTime: as("java.time.OffsetDateTime"),
		getOffsetTime:     as("java.time.OffsetTime"),
		getTimestamp:      inUTC("Timestamp"),
		getDate:           inUTC("Date"),
		getTime:           inUTC("Time"),
	} {
		c.ops(op.Iload1).int(g).Skip(op.IfIcmpne, func() {
			write()
			c.ops(op.Areturn)
		})
	}
	object() // only getNumberAsTimestamp is left
	c.ops(op.Dup).class(op.Instanceof, "java.lang.Number").Skip(op.Ifne, func() { c.ops(op.Areturn) })
	c.ops(op.Pop)
	inUTC("Timestamp")()
	c.ops(op.Areturn)
}

// put writes:
//
//	void put(Object v) {
//		if (v == null) { begin(tagNull, 0); return; }
//		if (v instanceof String s) { putBytes(s.getBytes(UTF_8), tagString); return; }
//		if (v instanceof Long n) { begin(tagInt, 8).putLong(n.longValue()); return; }
//		...
//		put(simplify(v));
//	}
func (c code) put() {
	when := func(class string, write func(value func() code)) { c.when(class, op.Return, write) }
	c.ops(op.Aload1).Skip(op.Ifnonnull, func() { c.item(tagNull, 0).ops(op.Return) })
	when("java.lang.String", func(value func() code) {
		c.ops(op.Aload0)
		value().field(op.Getstatic, "java.nio.charset.StandardCharsets", "UTF_8", "Ljava/nio/charset/Charset;")
		c.virtual("java.lang.String", "getBytes(Ljava/nio/charset/Charset;)[B").int(int(tagString)).own(mPutBytes)
	})
	number := func(class string, t tag, unbox, put string) {
		when(class, func(value func() code) {
			c.item(t, 8)
			value().virtual(class, unbox).virtual(bufferClass, put+"Ljava/nio/ByteBuffer;")
		})
	}
	for _, box := range []string{"Long", "Integer", "Short", "Byte"} {
		number("java.lang."+box, tagInt, "longValue()J", "putLong(J)")
	}
	for _, box := range []string{"Double", "Float"} {
		number("java.lang."+box, tagFloat, "doubleValue()D", "putDouble(D)")
	}
	number("java.lang.Boolean", tagBool, "booleanValue()Z", "put(B)")
	when("[B", func(value func() code) {
		c.ops(op.Aload0)
		value().int(int(tagBytes)).own(mPutBytes)
	})
	when(dateTimeClass, func(value func() code) {
		c.ops(op.Aload0)
		value().ops(op.Iconst0).own(mPutTime)
	})
	const zoned = "java.time.OffsetDateTime"
	when(zoned, func(value func() code) {
		c.ops(op.Aload0)
		value().virtual(zoned, "toLocalDateTime()Ljava/time/LocalDateTime;")
		value().virtual(zoned, "getOffset()Ljava/time/ZoneOffset;").virtual(offsetClass, "getTotalSeconds()I").own(mPutTime)
	})
	c.ops(op.Aload0, op.Aload0, op.Aload1).own(mSimplify).own(mPut).ops(op.Return)
}

// simplify writes a method that returns a value as one of the classes that put knows:
//
//	Object simplify(Object v) {
//		if (v instanceof BigDecimal d) return Math.abs((long) d.scale()) > maxPlainScale ? d.toString() : d.toPlainString();
//		if (v instanceof LocalDate d) return d.atStartOfDay();
//		if (v instanceof LocalTime t) return t.atDate(LocalDate.EPOCH); // and OffsetTime
//		if (v instanceof Timestamp t) return t.toInstant().atOffset(UTC);
//		if (v instanceof java.util.Date d) return Instant.ofEpochMilli(d.getTime()).atOffset(UTC);
//		return v.toString();
//	}
func (c code) simplify() {
	// Past maxPlainScale a decimal keeps its exponent, so that 1E+999999999 does not become a gigabyte of zeros.
	const maxPlainScale = 1 << 14
	const decimal, date, instant = "java.math.BigDecimal", "java.time.LocalDate", "java.time.Instant"
	when := func(class string, write func(value func() code)) { c.when(class, op.Areturn, write) }
	toString := func() code { return c.ops(op.Aload1).virtual("java.lang.Object", "toString()Ljava/lang/String;") }
	inUTC := func() {
		c.constant(offsetClass, "UTC").virtual(instant, "atOffset(Ljava/time/ZoneOffset;)Ljava/time/OffsetDateTime;")
	}
	when(decimal, func(value func() code) {
		value().virtual(decimal, "scale()I").ops(op.I2l).static("java.lang.Math", "abs(J)J").int(maxPlainScale).ops(op.I2l, op.Lcmp)
		c.Skip(op.Ifle, func() { toString().ops(op.Areturn) })
		value().virtual(decimal, "toPlainString()Ljava/lang/String;")
	})
	when(date, func(value func() code) { value().virtual(date, "atStartOfDay()Ljava/time/LocalDateTime;") })
	for _, kind := range []string{"Local", "Offset"} {
		class := "java.time." + kind + "Time"
		when(class, func(value func() code) {
			value().constant(date, "EPOCH").virtual(class, "atDate(Ljava/time/LocalDate;)Ljava/time/"+kind+"DateTime;")
		})
	}
	when("java.sql.Timestamp", func(value func() code) {
		value().virtual("java.sql.Timestamp", "toInstant()Ljava/time/Instant;")
		inUTC()
	})
	when("java.util.Date", func(value func() code) {
		value().virtual("java.util.Date", "getTime()J").static(instant, "ofEpochMilli(J)Ljava/time/Instant;")
		inUTC()
	})
	toString().ops(op.Areturn)
}

// putBytes writes:
//
//	void putBytes(byte[] b, int tag) { begin(tag, 4 + b.length).putInt(b.length).put(b); }
func (c code) putBytes() {
	c.ops(op.Aload0, op.Iload2, op.Iconst4, op.Aload1, op.Arraylength).static("java.lang.Math", "addExact(II)I").own(mBegin)
	c.ops(op.Aload1, op.Arraylength).virtual(bufferClass, "putInt(I)Ljava/nio/ByteBuffer;")
	c.ops(op.Aload1).virtual(bufferClass, "put([B)Ljava/nio/ByteBuffer;").ops(op.Return)
}

// putTime writes:
//
//	void putTime(LocalDateTime t, int offset) { begin(tagTime, 16).putLong(t.toEpochSecond(UTC)).putInt(t.getNano()).putInt(offset); }
func (c code) putTime() {
	c.item(tagTime, 16)
	c.ops(op.Aload1).constant(offsetClass, "UTC").virtual(dateTimeClass, "toEpochSecond(Ljava/time/ZoneOffset;)J")
	c.virtual(bufferClass, "putLong(J)Ljava/nio/ByteBuffer;")
	c.ops(op.Aload1).virtual(dateTimeClass, "getNano()I").virtual(bufferClass, "putInt(I)Ljava/nio/ByteBuffer;")
	c.ops(op.Iload2).virtual(bufferClass, "putInt(I)Ljava/nio/ByteBuffer;").ops(op.Return)
}

// begin writes:
//
//	ByteBuffer begin(int tag, int size) { if (buffer.remaining() <= size) grow(size); return buffer.put((byte) tag); }
func (c code) begin() {
	c.load("buffer").virtual(bufferClass, "remaining()I").ops(op.Iload2).Skip(op.IfIcmpgt, func() { c.ops(op.Aload0, op.Iload2).own(mGrow) })
	c.load("buffer").ops(op.Iload1, op.I2b).virtual(bufferClass, "put(B)Ljava/nio/ByteBuffer;").ops(op.Areturn)
}

// grow writes the following. A large value gets little more room than it needs, and a sum that overflows is passed over.
//
//	void grow(int size) {
//		int needed = Math.addExact(Math.addExact(size, 256), buffer.position());
//		buffer = ByteBuffer.allocate(Math.max(needed, buffer.capacity() + (buffer.capacity() >> 1))).put(buffer.flip());
//	}
func (c code) grow() {
	c.ops(op.Aload0, op.Iload1).int(256).static("java.lang.Math", "addExact(II)I")
	c.load("buffer").virtual(bufferClass, "position()I").static("java.lang.Math", "addExact(II)I")
	c.load("buffer").virtual(bufferClass, "capacity()I").ops(op.Dup, op.Iconst1, op.Ishr, op.Iadd)
	c.static("java.lang.Math", "max(II)I").static(bufferClass, "allocate(I)Ljava/nio/ByteBuffer;")
	c.load("buffer").virtual(bufferClass, "flip()Ljava/nio/ByteBuffer;")
	c.virtual(bufferClass, "put(Ljava/nio/ByteBuffer;)Ljava/nio/ByteBuffer;").store("buffer").ops(op.Return)
}

// code writes bytecode. It names classes and methods as package troupe does.
type code struct{ *classgen.Code }

func slashed(class string) string { return strings.ReplaceAll(class, ".", "/") }

func splitMethod(method string) (name, descriptor string) {
	at := strings.IndexByte(method, '(')
	return method[:at], method[at:]
}

func (c code) ops(ops ...op.Op) code {
	for _, o := range ops {
		c.Op(o)
	}
	return c
}

func (c code) int(n int) code {
	c.Op(op.Sipush, uint16(n))
	return c
}

func (c code) class(o op.Op, class string) code {
	c.OfClass(o, slashed(class))
	return c
}

func (c code) field(o op.Op, class, name, descriptor string) code {
	c.OfField(o, slashed(class), name, descriptor)
	return c
}

// constant pushes a static field whose type is its own class.
func (c code) constant(class, name string) code {
	return c.field(op.Getstatic, class, name, "L"+slashed(class)+";")
}

func (c code) ownField(o op.Op, name string) code {
	for _, f := range batchFields {
		if f.name == name {
			return c.field(o, batchClass, name, f.descriptor)
		}
	}
	panic("BUG: no field " + name)
}

// load pushes a field of this.
func (c code) load(name string) code { return c.ops(op.Aload0).ownField(op.Getfield, name) }

// store pops this and a value.
func (c code) store(name string) code { return c.ownField(op.Putfield, name) }

func (c code) call(o op.Op, class, method string) code {
	name, descriptor := splitMethod(method)
	c.Call(o, slashed(class), name, descriptor)
	return c
}

func (c code) static(class, method string) code { return c.call(op.Invokestatic, class, method) }

func (c code) virtual(class, method string) code { return c.call(op.Invokevirtual, class, method) }

// own calls a private method.
func (c code) own(method string) code { return c.call(op.Invokespecial, batchClass, method) }

// results calls a method of ResultSet.
func (c code) results(method string) code {
	name, descriptor := splitMethod(method)
	c.CallInterface(op.Invokeinterface, slashed(resultSetClass), name, descriptor)
	return c
}

// item pushes begin(t, size).
func (c code) item(t tag, size int) code { return c.ops(op.Aload0).int(int(t)).int(size).own(mBegin) }

// when writes code that runs and returns if the first argument is of a class. value pushes that argument as one.
func (c code) when(class string, returns op.Op, write func(value func() code)) {
	c.ops(op.Aload1).class(op.Instanceof, class).Skip(op.Ifeq, func() {
		write(func() code { return c.ops(op.Aload1).class(op.Checkcast, class) })
		c.ops(returns)
	})
}
