package jdbc

import (
	"database/sql/driver"
	"maps"
	"slices"
	"strings"
	"time"
)

// product is a database's name for itself. JDBC alone would give wrong results on these.
type product string

const (
	derby  product = "Apache Derby"
	h2     product = "H2"
	sqlite product = "SQLite"
)

// h2Snapshot is H2's number for snapshot isolation, which JDBC does not have.
const h2Snapshot = 6

func (c *conn) adaptToProduct(database object, url string, settings map[string]string) error {
	name, _ := c.java.getDatabaseProductName(noCancel, database) // one with no name is treated like any other
	c.product = product(name)
	c.hasKeys = c.hasKeys || c.product == derby // which denies it, because of what hasStaleKey allows for
	if c.product != h2 {
		return nil
	}
	// H2 gives no type for a parameter in BETWEEN and the like, and compares times with and without
	// a zone in the session's. That would be Java's default zone. Release 1 cannot change it.
	version, err := c.java.getDatabaseMajorVersion(noCancel, database)
	namesZone := func(text string) bool { return strings.Contains(strings.ToUpper(text), "TIME ZONE") }
	if err != nil || version < 2 || namesZone(url) || slices.ContainsFunc(slices.Collect(maps.Keys(settings)), namesZone) {
		return err
	}
	return c.update("SET TIME ZONE 'UTC'")
}

// hasStaleKey reports whether Derby would give the key of an earlier statement, for one that has inserted some rows.
func (s *stmt) hasStaleKey(rows int64) bool {
	return s.c.product == derby && (rows > 1 || s.fromSelect)
}

// forgetCancel follows the closing of a statement that was cancelled. If that came too late, H2 keeps it with the
// parsed SQL in the session's cache, and would cancel the next statement with that text. Setting the schema empties the cache.
func (c *conn) forgetCancel() error {
	if c.product != h2 {
		return nil
	}
	schema, err := c.java.getSchema(noCancel, c.connection)
	if err != nil {
		return err
	}
	return errorOf(c.java.setSchema(noCancel, c.connection, schema))
}

// fromFirstWord drops leading comments, after which SQLite's driver would not see that a statement generates keys.
func fromFirstWord(sql string) string {
	for at := range words(sql, sqlite) {
		return sql[at:]
	}
	return sql
}

// sqliteTime is how SQLite's own functions write a time in UTC, with the fraction added. Such
// text sorts correctly. The driver would write milliseconds since 1970, and lose the rest.
const sqliteTime = "2006-01-02 15:04:05.999999999"

// adaptToSQLite allows for a column that holds values of any type, whatever its declaration.
func (col *column) adaptToSQLite() {
	col.reading = reading{getter: getObject, fallback: getObject, scanType: col.scanType}
	switch first, _, _ := strings.Cut(col.typeName, " "); first {
	case "DATE", "DATETIME", "TIME", "TIMESTAMP":
		col.reading = reading{getNumberAsTimestamp, getNumberAsTimestamp, timeType, parseSQLiteTime}
	case "BOOL", "BOOLEAN":
		col.scanType, col.convert = boolType, func(v driver.Value) driver.Value {
			if v == int64(0) || v == int64(1) {
				return v == int64(1)
			}
			return v
		}
	}
}

var sqliteLayouts = func() (layouts []string) {
	for _, date := range []string{"2006-01-02 ", "2006-01-02T", ""} {
		for _, clock := range []string{"15:04:05", "15:04"} {
			layouts = append(layouts, date+clock, date+clock+"Z07:00")
		}
	}
	return slices.Insert(layouts, 1, time.DateOnly)
}()

// parseSQLiteTime leaves a value alone unless it is text that SQLite would take for a time.
func parseSQLiteTime(v driver.Value) driver.Value {
	if text, ok := v.(string); ok {
		for _, layout := range sqliteLayouts {
			if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
				return t
			}
		}
	}
	return v
}
