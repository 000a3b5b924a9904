package jdbc

import (
	"context"
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe"
)

type (
	object = *troupe.Object
	void   = troupe.Void

	func1[A, R any]          = func(context.Context, A) (R, error)
	func2[A, B, R any]       = func(context.Context, A, B) (R, error)
	func3[A, B, C, R any]    = func(context.Context, A, B, C) (R, error)
	func4[A, B, C, D, R any] = func(context.Context, A, B, C, D) (R, error)

	setter[T any] = func3[object, int32, T, void]
)

// methods is the typed calls into one VM. Most have the name of their Java method.
type methods struct {
	run, close    func1[object, void]
	getSQLState   func1[object, string]
	getErrorCode  func1[object, int32]
	newProperties func(context.Context) (object, error)
	setProperty   func3[object, string, string, void]
	getConnection func2[string, object, object]

	// Connection
	getDatabaseMetaData, createStatement func1[object, object]
	prepareStatement                     func2[object, string, object]
	prepareWithKeys                      func3[object, string, int32, object]
	commit, rollback                     func1[object, void]
	getAutoCommit, isReadOnly, isClosed  func1[object, bool]
	setAutoCommit, setReadOnly           func2[object, bool, void]
	getTransactionIsolation              func1[object, int32]
	setTransactionIsolation              func2[object, int32, void]
	isValid                              func2[object, int32, bool]
	getSchema                            func1[object, string]
	setSchema                            func2[object, string, void]

	// DatabaseMetaData
	getDatabaseProductName                               func1[object, string]
	getDatabaseMajorVersion                              func1[object, int32]
	supportsGetGeneratedKeys, supportsMultipleResultSets func1[object, bool]

	// Statement and PreparedStatement
	execute, getMoreResults                              func1[object, bool]
	executeUpdate                                        func2[object, string, int32]
	getUpdateCount                                       func1[object, int32]
	getResultSet, getGeneratedKeys, getParameterMetaData func1[object, object]
	cancel, clearParameters                              func1[object, void]
	setBoolean                                           setter[bool]
	setLong                                              setter[int64]
	setDouble                                            setter[float64]
	setString                                            setter[string]
	setBytes                                             setter[[]byte]
	setObject                                            setter[object]
	setDate, setTime, setTimestamp                       func4[object, int32, object, object, void]

	// ParameterMetaData
	getParameterCount    func1[object, int32]
	getParameterType     func2[object, int32, int32]
	getParameterTypeName func2[object, int32, string]

	// ResultSet and ResultSetMetaData
	next                                                  func1[object, bool]
	getString                                             func2[object, int32, *string]
	getMetaData                                           func1[object, object]
	getColumnCount                                        func1[object, int32]
	getColumnLabel, getColumnTypeName, getColumnClassName func2[object, int32, string]
	getColumnType, getPrecision, getScale, isNullable     func2[object, int32, int32]
	isAutoIncrement                                       func2[object, int32, bool]

	// Values
	newBigDecimal                                           func1[string, object]
	newDate, newTime                                        func1[int64, object]
	timestampFrom                                           func1[object, object]
	instantOf                                               func2[int64, int64, object]
	offsetOf                                                func1[int32, object]
	atOffset                                                func2[object, object, object]
	toLocalDate, toLocalTime, toLocalDateTime, toOffsetTime func1[object, object]

	// The class of batchclass.go
	newBatch    func3[object, []int32, []int32, object]
	fill        func2[object, int32, bool]
	take        func1[object, []byte]
	takeInto    func2[object, any, int32] // of a troupe.Lend
	stop        func1[object, void]
	newCalendar func(context.Context) (object, error)
}

func findMethods(ctx context.Context, vm *troupe.VM) (*methods, error) {
	j, f := new(methods), &finder{ctx: ctx, vm: vm}
	f.class = "java.sql.DriverManager"
	find2(f, &j.getConnection, "getConnection(Ljava/lang/String;Ljava/util/Properties;)")
	if threw(f.err) {
		return nil, fmt.Errorf("jdbc: the Java runtime needs the module java.sql: %w", f.err)
	}
	f.class = "java.lang.Runnable"
	find1(f, &j.run, "run")
	f.class = "java.lang.AutoCloseable"
	find1(f, &j.close, "close")
	f.class = "java.sql.SQLException"
	find1(f, &j.getSQLState, "getSQLState")
	find1(f, &j.getErrorCode, "getErrorCode")
	f.class = "java.util.Properties"
	find0(f, &j.newProperties, "<init>")
	find3(f, &j.setProperty, "setProperty")

	f.class = "java.sql.Connection"
	find1(f, &j.getDatabaseMetaData, "getMetaData")
	find1(f, &j.createStatement, "createStatement")
	find2(f, &j.prepareStatement, "prepareStatement")
	find3(f, &j.prepareWithKeys, "prepareStatement")
	find1(f, &j.commit, "commit")
	find1(f, &j.rollback, "rollback")
	find1(f, &j.getAutoCommit, "getAutoCommit")
	find2(f, &j.setAutoCommit, "setAutoCommit")
	find1(f, &j.isReadOnly, "isReadOnly")
	find2(f, &j.setReadOnly, "setReadOnly")
	find1(f, &j.getTransactionIsolation, "getTransactionIsolation")
	find2(f, &j.setTransactionIsolation, "setTransactionIsolation")
	find1(f, &j.isClosed, "isClosed")
	find2(f, &j.isValid, "isValid")
	find1(f, &j.getSchema, "getSchema")
	find2(f, &j.setSchema, "setSchema")

	f.class = "java.sql.DatabaseMetaData"
	find1(f, &j.getDatabaseProductName, "getDatabaseProductName")
	find1(f, &j.getDatabaseMajorVersion, "getDatabaseMajorVersion")
	find1(f, &j.supportsGetGeneratedKeys, "supportsGetGeneratedKeys")
	find1(f, &j.supportsMultipleResultSets, "supportsMultipleResultSets")

	f.class = "java.sql.Statement"
	find2(f, &j.executeUpdate, "executeUpdate")
	find1(f, &j.getMoreResults, "getMoreResults")
	find1(f, &j.getUpdateCount, "getUpdateCount")
	find1(f, &j.getResultSet, "getResultSet")
	find1(f, &j.getGeneratedKeys, "getGeneratedKeys")
	find1(f, &j.cancel, "cancel")

	f.class = "java.sql.PreparedStatement"
	find1(f, &j.execute, "execute")
	find1(f, &j.getParameterMetaData, "getParameterMetaData")
	find1(f, &j.clearParameters, "clearParameters")
	find3(f, &j.setBoolean, "setBoolean")
	find3(f, &j.setLong, "setLong")
	find3(f, &j.setDouble, "setDouble")
	find3(f, &j.setString, "setString")
	find3(f, &j.setBytes, "setBytes")
	find3(f, &j.setObject, "setObject")
	find4(f, &j.setDate, "setDate")
	find4(f, &j.setTime, "setTime")
	find4(f, &j.setTimestamp, "setTimestamp")

	f.class = "java.sql.ParameterMetaData"
	find1(f, &j.getParameterCount, "getParameterCount")
	find2(f, &j.getParameterType, "getParameterType")
	find2(f, &j.getParameterTypeName, "getParameterTypeName")

	f.class = "java.sql.ResultSet"
	find1(f, &j.next, "next")
	find2(f, &j.getString, "getString")
	find1(f, &j.getMetaData, "getMetaData")

	f.class = "java.sql.ResultSetMetaData"
	find1(f, &j.getColumnCount, "getColumnCount")
	find2(f, &j.getColumnLabel, "getColumnLabel")
	find2(f, &j.getColumnType, "getColumnType")
	find2(f, &j.getColumnTypeName, "getColumnTypeName")
	find2(f, &j.getColumnClassName, "getColumnClassName")
	find2(f, &j.getPrecision, "getPrecision")
	find2(f, &j.getScale, "getScale")
	find2(f, &j.isNullable, "isNullable")
	find2(f, &j.isAutoIncrement, "isAutoIncrement")

	f.class = "java.math.BigDecimal"
	find1(f, &j.newBigDecimal, "<init>")
	f.class = "java.sql.Date"
	find1(f, &j.newDate, "<init>")
	f.class = "java.sql.Time"
	find1(f, &j.newTime, "<init>")
	f.class = "java.sql.Timestamp"
	find1(f, &j.timestampFrom, "from")
	f.class = "java.time.ZoneOffset"
	find1(f, &j.offsetOf, "ofTotalSeconds")
	f.class = "java.time.Instant"
	find2(f, &j.instantOf, "ofEpochSecond")
	find2(f, &j.atOffset, "atOffset")
	f.class = "java.time.OffsetDateTime"
	find1(f, &j.toLocalDate, "toLocalDate")
	find1(f, &j.toLocalTime, "toLocalTime")
	find1(f, &j.toLocalDateTime, "toLocalDateTime")
	find1(f, &j.toOffsetTime, "toOffsetTime")

	if f.err == nil {
		f.err = defineBatchClass(ctx, vm)
	}
	f.class = batchClass
	find3(f, &j.newBatch, "<init>")
	find2(f, &j.fill, "fill")
	find1(f, &j.take, "take")
	find2(f, &j.takeInto, "takeInto")
	find1(f, &j.stop, "stop")
	find0(f, &j.newCalendar, "newCalendar")
	if f.err != nil {
		return nil, f.err
	}
	return j, nil
}

// defineBatchClass defines the class beside the one that the host's calls come from.
func defineBatchClass(ctx context.Context, vm *troupe.VM) error {
	result, err := vm.CallStatic(ctx, "java.lang.invoke.MethodHandles", "lookup")
	if err != nil {
		return err
	}
	lookup, _ := result.(object)
	defer lookup.Release()
	result, err = lookup.Call(ctx, "defineClass", batchClassFile())
	class, _ := result.(object)
	class.Release()
	if thrown, ok := errors.AsType[*troupe.Exception](err); ok && thrown.ClassName == "java.lang.LinkageError" {
		return nil // another connector has defined it
	}
	return err
}

// finder finds methods of a class until it meets an error.
type finder struct {
	ctx   context.Context
	vm    *troupe.VM
	class string
	err   error
}

func find0[R any](f *finder, to *func(context.Context) (R, error), method string) {
	if f.err == nil {
		*to, f.err = troupe.Func0[R](f.ctx, f.vm, f.class, method)
	}
}

func find1[A, R any](f *finder, to *func1[A, R], method string) {
	if f.err == nil {
		*to, f.err = troupe.Func1[A, R](f.ctx, f.vm, f.class, method)
	}
}

func find2[A, B, R any](f *finder, to *func2[A, B, R], method string) {
	if f.err == nil {
		*to, f.err = troupe.Func2[A, B, R](f.ctx, f.vm, f.class, method)
	}
}

func find3[A, B, C, R any](f *finder, to *func3[A, B, C, R], method string) {
	if f.err == nil {
		*to, f.err = troupe.Func3[A, B, C, R](f.ctx, f.vm, f.class, method)
	}
}

func find4[A, B, C, D, R any](f *finder, to *func4[A, B, C, D, R], method string) {
	if f.err == nil {
		*to, f.err = troupe.Func4[A, B, C, D, R](f.ctx, f.vm, f.class, method)
	}
}

// errorOf drops the result of a call.
func errorOf[R any](_ R, err error) error { return err }
