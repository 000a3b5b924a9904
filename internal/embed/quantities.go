package embed

import (
	"errors"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
)

// This file converts times, durations and big integers.

const (
	instant    = "java.time.Instant"
	localDate  = "java.time.LocalDate"
	zoneOffset = "java.time.ZoneOffset"
	date       = "java.util.Date"
	duration   = "java.time.Duration"
	bigInteger = "java.math.BigInteger"
)

// newTime gives the local classes the time on the value's own clock.
func (c javaConverter) newTime(value time.Time, to *model.Class) (model.Handle, error) {
	lib := c.library(c.t)
	result := lib.static(instant, "ofEpochSecond(JJ)", longValue(value.Unix()), longValue(int64(value.Nanosecond())))
	switch class := lib.choose(classesFor(timeType), to); class {
	case instant:
	case date:
		result = lib.static(date, "from", result)
	default:
		_, offset := value.Zone()
		zone := lib.static(zoneOffset, "ofTotalSeconds", intValue(offset))
		if region := value.Location().String(); class == "java.time.ZonedDateTime" && strings.Contains(region, "/") {
			zone = lib.static("java.time.ZoneId", "of(Ljava/lang/String;)", lib.value(region))
		}
		result = lib.static(class, "ofInstant(Ljava/time/Instant;Ljava/time/ZoneId;)", result, zone)
	}
	return result.held, lib.err
}

// timeToGo takes a value that has no zone to be in UTC.
func (c *goConverter) timeToGo(object javaValue, class *model.Class) (reflect.Value, error) {
	lib, is, location := c.library(c.t), c.info(class).supertypes.Has, time.UTC
	switch name := c.info(class).name(); {
	case name == instant:
	case name == "java.time.ZonedDateTime", name == "java.time.OffsetDateTime":
		location = c.locationOf(lib, object, name)
		object = lib.virtual(object, name, "toInstant")
	case name == localDate:
		object = lib.virtual(object, name, "atStartOfDay()")
		fallthrough
	case name == "java.time.LocalDateTime":
		object = lib.virtual(object, "java.time.LocalDateTime", "toInstant", lib.static(zoneOffset, "ofTotalSeconds", intValue(0)))
	case is("java.sql.Timestamp"):
		object = lib.virtual(object, date, "toInstant")
	case is(date): // whose other subclasses refuse toInstant
		millis := lib.virtual(object, date, "getTime").bits.Long()
		return reflect.ValueOf(time.UnixMilli(millis).UTC()), lib.err
	default:
		return reflect.Value{}, c.mismatch(object.held.Get(), "Go's time.Time")
	}
	seconds, nanos := lib.virtual(object, instant, "getEpochSecond").bits.Long(), lib.virtual(object, instant, "getNano").bits.Int()
	return reflect.ValueOf(time.Unix(seconds, int64(nanos)).In(location)), lib.err
}

// locationOf returns the region, if the object has one that Go knows, and otherwise its offset.
func (c *goConverter) locationOf(lib *library, object javaValue, class string) *time.Location {
	if class == "java.time.ZonedDateTime" {
		id := c.Heap.GoText(lib.virtual(lib.virtual(object, class, "getZone"), "java.time.ZoneId", "getId").held.Get())
		if c.regions[id] == nil {
			if c.regions == nil {
				c.regions = map[string]*time.Location{}
			}
			c.regions[id], _ = time.LoadLocation(id) // nil if there is none
		}
		if region := c.regions[id]; region != nil {
			return region
		}
	}
	if offset := lib.virtual(lib.virtual(object, class, "getOffset"), zoneOffset, "getTotalSeconds").bits.Int(); offset != 0 {
		return time.FixedZone("", int(offset))
	}
	return time.UTC
}

func (c javaConverter) newDuration(value time.Duration) (model.Handle, error) {
	lib := c.library(c.t)
	result := lib.static(duration, "ofNanos", longValue(int64(value)))
	return result.held, lib.err
}

func (c *goConverter) durationToGo(object javaValue) (reflect.Value, error) {
	lib := c.library(c.t)
	nanos := big.NewInt(lib.virtual(object, duration, "getSeconds").bits.Long())
	nanos.Mul(nanos, big.NewInt(int64(time.Second))).Add(nanos, big.NewInt(int64(lib.virtual(object, duration, "getNano").bits.Int())))
	if lib.err == nil && !nanos.IsInt64() {
		return reflect.Value{}, errors.New("a time.Duration cannot hold more than 292 years")
	}
	return reflect.ValueOf(time.Duration(nanos.Int64())), lib.err
}

func (c javaConverter) newBigInteger(value *big.Int) (model.Handle, error) {
	if value == nil {
		return 0, nil
	}
	lib := c.library(c.t)
	result := lib.static(bigInteger, constructor+"(I[B)", intValue(value.Sign()), lib.value(value.Bytes()))
	return result.held, lib.err
}

func (c *goConverter) bigIntegerToGo(object javaValue) (reflect.Value, error) {
	lib := c.library(c.t)
	array := lib.virtual(object, bigInteger, "toByteArray").held.Get()
	if array == model.Null { // as from a subclass, or after an exception
		return reflect.Value{}, errors.Join(lib.err, c.mismatch(array, "Go's *big.Int"))
	}
	complement := model.Elements[byte](array)
	result := new(big.Int).SetBytes(complement)
	if len(complement) > 0 && int8(complement[0]) < 0 {
		result.Sub(result, new(big.Int).Lsh(big.NewInt(1), uint(8*len(complement))))
	}
	return reflect.ValueOf(result), nil
}
