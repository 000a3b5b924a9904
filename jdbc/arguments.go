package jdbc

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"
)

// decimal is an argument that becomes a BigDecimal.
type decimal string

// decomposer is the interface of decimal types that database/sql passes on as they are.
type decomposer interface {
	Decompose(buf []byte) (form byte, negative bool, coefficient []byte, exponent int32)
}

// CheckNamedValue converts an argument to one of the types that bindOne takes.
func (c *conn) CheckNamedValue(arg *driver.NamedValue) (err error) {
	if arg.Name != "" {
		return errors.New("JDBC has no named parameters: use ?")
	}
	switch v := arg.Value.(type) {
	case sql.Out:
		return errors.New("output parameters are not supported")
	case object:
		return nil
	case uint:
		arg.Value = fromUnsigned(uint64(v))
	case uint64:
		arg.Value = fromUnsigned(v)
	case *big.Int:
		if arg.Value = nil; v != nil {
			arg.Value = decimal(v.String())
		}
	default:
		if arg.Value, err = driver.DefaultParameterConverter.ConvertValue(v); err != nil {
			return err
		}
	}
	switch v := arg.Value.(type) {
	case string:
		if !utf8.ValidString(v) {
			return errors.New("the string is not valid UTF-8: pass a []byte")
		}
	case []byte:
		if v == nil {
			arg.Value = nil
		}
	case decomposer:
		arg.Value, err = fromDecomposer(v)
	}
	return err
}

func fromUnsigned(n uint64) driver.Value {
	if n > math.MaxInt64 {
		return decimal(strconv.FormatUint(n, 10))
	}
	return int64(n)
}

func fromDecomposer(d decomposer) (decimal, error) {
	const finite = 0
	form, negative, coefficient, exponent := d.Decompose(nil)
	if form != finite {
		return "", errors.New("the decimal is not finite")
	}
	n := new(big.Int).SetBytes(coefficient)
	if negative {
		n.Neg(n)
	}
	return decimal(fmt.Sprintf("%vE%d", n, exponent)), nil
}

func (c *conn) bind(p *prepared, args []driver.NamedValue) error {
	if p.inputs >= 0 && int(p.inputs) != len(args) {
		return fmt.Errorf("jdbc: expected %d arguments, got %d", p.inputs, len(args))
	}
	for _, arg := range args {
		if err := c.bindOne(p, int32(arg.Ordinal), arg.Value); err != nil {
			return fmt.Errorf("argument %d: %w", arg.Ordinal, c.java.asError(err))
		}
	}
	return nil
}

func (c *conn) bindOne(p *prepared, index int32, value driver.Value) error {
	j := c.java
	switch v := value.(type) {
	case nil:
		return errorOf(j.setObject(noCancel, p.statement, index, nil)) // setNull would need the parameter's type
	case bool:
		return errorOf(j.setBoolean(noCancel, p.statement, index, v))
	case int64:
		return errorOf(j.setLong(noCancel, p.statement, index, v))
	case float64:
		return errorOf(j.setDouble(noCancel, p.statement, index, v))
	case string:
		return errorOf(j.setString(noCancel, p.statement, index, v))
	case []byte:
		return errorOf(j.setBytes(noCancel, p.statement, index, v))
	case object:
		return errorOf(j.setObject(noCancel, p.statement, index, v))
	case decimal:
		var made temporaries
		defer made.release()
		number := made.add(j.newBigDecimal(noCancel, string(v)))
		return made.or(func() error { return errorOf(j.setObject(noCancel, p.statement, index, number)) })
	case time.Time:
		return c.bindTime(p, index, v)
	}
	return fmt.Errorf("jdbc: a %T cannot be an argument", value)
}

// bindTime gives a TIMESTAMP the time in UTC, which is how it is read. A DATE or a TIME
// is no instant, and gets what the value's own calendar and clock show.
func (c *conn) bindTime(p *prepared, index int32, t time.Time) error {
	j := c.java
	if c.product == sqlite {
		return c.bindOne(p, index, t.UTC().Format(sqliteTime))
	}
	// A parameter whose type the driver cannot give is taken for a TIMESTAMP.
	code, _ := j.getParameterType(noCancel, p.parameters, index)
	name, _ := j.getParameterTypeName(noCancel, p.parameters, index)
	typ := typeOf(code, name)

	var made temporaries
	defer made.release()
	instant := made.add(j.instantOf(noCancel, t.Unix(), int64(t.Nanosecond())))
	setObject := func(t time.Time, part func1[object, object]) error {
		_, seconds := t.Zone()
		value := made.add(j.atOffset(noCancel, instant, made.add(j.offsetOf(noCancel, int32(seconds)))))
		if part != nil {
			value = made.add(part(noCancel, value))
		}
		return made.or(func() error { return errorOf(j.setObject(noCancel, p.statement, index, value)) })
	}
	switch typ {
	case typeTimestampWithZone:
		return setObject(t, nil)
	case typeTimeWithZone:
		return setObject(t, j.toOffsetTime)
	}

	if c.calendar == nil {
		var err error
		switch typ {
		case typeDate:
			err = setObject(t, j.toLocalDate)
		case typeTime:
			err = setObject(t, j.toLocalTime)
		default:
			err = setObject(t.UTC(), j.toLocalDateTime)
		}
		if made.err != nil || !threw(err) {
			return err
		}
	}

	// The driver does not know java.time. It will take the fields of a java.util.Date from a calendar in UTC.
	var value object
	set := j.setTimestamp
	switch typ {
	case typeDate:
		midnight := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
		set, value = j.setDate, made.add(j.newDate(noCancel, midnight.UnixMilli()))
	case typeTime:
		clock := time.Date(1970, time.January, 1, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
		set, value = j.setTime, made.add(j.newTime(noCancel, clock.UnixMilli()))
	default:
		value = made.add(j.timestampFrom(noCancel, instant))
	}
	calendar := c.calendar
	if calendar == nil {
		calendar = made.add(j.newCalendar(noCancel))
	}
	err := made.or(func() error { return errorOf(set(noCancel, p.statement, index, value, calendar)) })
	if err == nil && c.calendar == nil {
		c.calendar, made.handles = calendar, made.handles[:len(made.handles)-1]
	}
	return err
}

// temporaries collects the handles that a series of calls makes, and its first error.
type temporaries struct {
	handles []object
	err     error
}

func (t *temporaries) add(o object, err error) object {
	if t.handles = append(t.handles, o); t.err == nil {
		t.err = err
	}
	return o
}

// or returns the first error, or else takes the last step.
func (t *temporaries) or(step func() error) error {
	if t.err != nil {
		return t.err
	}
	return step()
}

func (t *temporaries) release() {
	for _, o := range t.handles {
		o.Release()
	}
}
