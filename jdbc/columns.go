package jdbc

import (
	"cmp"
	"database/sql/driver"
	"math"
	"reflect"
	"strings"
	"time"
)

// sqlType is a constant of java.sql.Types.
type sqlType int32

const (
	typeBit, typeBoolean                                 sqlType = -7, 16
	typeTinyInt, typeSmallInt, typeInteger, typeBigInt   sqlType = -6, 5, 4, -5
	typeFloat, typeReal, typeDouble                      sqlType = 6, 7, 8
	typeNumeric, typeDecimal                             sqlType = 2, 3
	typeChar, typeVarChar, typeLongVarChar, typeClob     sqlType = 1, 12, -1, 2005
	typeNChar, typeNVarChar, typeLongNVarChar, typeNClob sqlType = -15, -9, -16, 2011
	typeBinary, typeVarBinary, typeLongBinary, typeBlob  sqlType = -2, -3, -4, 2004
	typeDate, typeTime, typeTimestamp                    sqlType = 91, 92, 93
	typeTimeWithZone, typeTimestampWithZone              sqlType = 2013, 2014
	typeNull, typeOther                                  sqlType = 0, 1111
)

// typeOf corrects the code that a driver gives a type: PostgreSQL's hides time zones, and H2's calls a UUID binary.
func typeOf(code int32, name string) sqlType {
	switch {
	case isOneOf(name, "timestamptz", "datetimeoffset"):
		return typeTimestampWithZone
	case isOneOf(name, "timetz"):
		return typeTimeWithZone
	case isOneOf(name, "uuid"):
		return typeOther
	}
	return sqlType(code)
}

// reading says how a column's values are read.
type reading struct {
	// The fallback takes the place of the getter if that throws: see code.read. They are the same where that is an error.
	getter, fallback getter
	scanType         reflect.Type
	// convert, if not nil, has the last word on each value.
	convert func(driver.Value) driver.Value
}

var (
	boolType   = reflect.TypeFor[bool]()
	stringType = reflect.TypeFor[string]()
	timeType   = reflect.TypeFor[time.Time]()
)

func (t sqlType) reading() reading {
	only := func(g getter, scanType reflect.Type) reading { return reading{g, g, scanType, nil} }
	switch t {
	case typeBit, typeBoolean:
		return only(getObject, boolType)
	case typeTinyInt, typeSmallInt, typeInteger, typeBigInt:
		return only(getObject, reflect.TypeFor[int64]())
	case typeFloat, typeReal, typeDouble:
		return only(getObject, reflect.TypeFor[float64]())
	case typeNumeric, typeDecimal:
		return reading{getObject, getString, stringType, nil} // no BigDecimal is infinite
	case typeChar, typeVarChar, typeLongVarChar, typeClob, typeNChar, typeNVarChar, typeLongNVarChar, typeNClob:
		return only(getString, stringType)
	case typeBinary, typeVarBinary, typeLongBinary, typeBlob:
		return only(getBytes, reflect.TypeFor[[]byte]())
	case typeDate:
		return reading{getLocalDate, getDate, timeType, nil}
	case typeTime:
		return reading{getLocalTime, getTime, timeType, onDayZero}
	case typeTimestamp:
		return reading{getLocalDateTime, getTimestamp, timeType, nil}
	case typeTimeWithZone:
		return reading{getOffsetTime, getTime, timeType, onDayZero}
	case typeTimestampWithZone:
		return reading{getOffsetDateTime, getTimestamp, timeType, nil}
	case typeNull:
		return only(getObject, reflect.TypeFor[any]())
	}
	return reading{getString, getBytes, stringType, nil}
}

// primitiveGetters has the getter that gives what getObject would, without the box.
var primitiveGetters = map[string]getter{
	"java.lang.Long": getLong, "java.lang.Integer": getLong, "java.lang.Short": getLong, "java.lang.Byte": getLong,
	"java.lang.Double": getDouble, "java.lang.Boolean": getBoolean,
}

// onDayZero gives a time of day the date that time.Parse would.
func onDayZero(v driver.Value) driver.Value {
	if t, ok := v.(time.Time); ok {
		return time.Date(0, time.January, 1, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location())
	}
	return v
}

// column is what ResultSetMetaData says of one.
type column struct {
	name, typeName   string
	typ              sqlType
	precision, scale int32
	nullability      int32
	reading
}

// The values of ResultSetMetaData.isNullable.
const noNulls, nullable, nullableUnknown = 0, 1, 2

func (c *conn) describe(results object) ([]column, error) {
	j := c.java
	meta, err := j.getMetaData(noCancel, results)
	if err != nil {
		return nil, err
	}
	defer meta.Release()
	count, err := j.getColumnCount(noCancel, meta)
	if err != nil {
		return nil, err
	}
	columns := make([]column, max(count, 0))
	for i := range columns {
		col, index := &columns[i], int32(i+1)
		code, err := j.getColumnType(noCancel, meta, index)
		if err != nil {
			return nil, err
		}
		// Drivers throw or return null for what they do not know of the rest.
		col.name, _ = j.getColumnLabel(noCancel, meta, index)
		name, _ := j.getColumnTypeName(noCancel, meta, index)
		col.precision, _ = j.getPrecision(noCancel, meta, index)
		col.scale, _ = j.getScale(noCancel, meta, index)
		if col.nullability, err = j.isNullable(noCancel, meta, index); err != nil {
			col.nullability = nullableUnknown
		}
		col.typ, col.typeName = typeOf(code, name), strings.ToUpper(name)
		if col.reading = col.typ.reading(); c.product == sqlite {
			col.adaptToSQLite()
		} else if col.getter == getObject && col.fallback == getObject && col.typ != typeNull {
			// The type alone does not say that a primitive holds every value: a BIGINT may be unsigned, and a BIT a string of them.
			class, _ := j.getColumnClassName(noCancel, meta, index)
			if g, ok := primitiveGetters[class]; ok {
				col.getter, col.fallback = g, g
			}
		}
	}
	return columns, nil
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.set.columns))
	for i, col := range r.set.columns {
		names[i] = col.name
	}
	return names
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string { return r.set.columns[i].typeName }

func (r *rows) ColumnTypeScanType(i int) reflect.Type { return r.set.columns[i].scanType }

func (r *rows) ColumnTypeNullable(i int) (is, known bool) {
	n := r.set.columns[i].nullability
	return n == nullable, n == nullable || n == noNulls
}

func (r *rows) ColumnTypeLength(i int) (length int64, known bool) {
	col := r.set.columns[i]
	if how := col.typ.reading(); how.getter != how.fallback || how.getter != getString && how.getter != getBytes {
		return 0, false
	}
	return cmp.Or(int64(max(col.precision, 0)), math.MaxInt64), true
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, known bool) {
	col := r.set.columns[i]
	if col.typ != typeDecimal && col.typ != typeNumeric && !isOneOf(col.typeName, "DECIMAL", "NUMERIC") || col.precision <= 0 {
		return 0, 0, false
	}
	return int64(col.precision), int64(col.scale), true
}
