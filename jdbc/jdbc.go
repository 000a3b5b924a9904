// Package jdbc lets database/sql use any JDBC driver that is on a VM's class path.
//
//	vm, err := troupe.New(ctx, troupe.WithClassPath("h2.jar"))
//	if err != nil { ... }
//	defer vm.Close(ctx)
//	db := sql.OpenDB(jdbc.Connector(vm, "jdbc:h2:./shop", jdbc.WithUser("sa")))
//	defer db.Close()
//	err = db.QueryRowContext(ctx, "SELECT name FROM item WHERE id = ?", 7).Scan(&name)
//
// # Values
//
//	SQL                         Go
//	NULL                        nil
//	BOOLEAN                     bool
//	TINYINT to BIGINT           int64
//	REAL, DOUBLE                float64
//	DECIMAL, NUMERIC            string, with every digit
//	CHAR, VARCHAR, CLOB         string
//	BINARY, VARBINARY, BLOB     []byte
//	DATE, TIME, TIMESTAMP       time.Time in UTC
//	those WITH TIME ZONE        time.Time with the value's offset
//	any other                   string, as the driver writes it
//
// An argument may also be a *big.Int, any uint64, or a *troupe.Object for setObject.
// The default time zones of Go and Java play no part.
//
// A SQLException is an [*Error]. When a context ends, its statement is cancelled. If that does
// not stop it, the call returns all the same, and the connection is never used again.
package jdbc

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/troupe-vm/troupe"
)

// Option configures a [Connector].
type Option func(*connector)

// WithUser sets the property "user".
func WithUser(name string) Option { return WithProperty("user", name) }

// WithPassword sets the property "password".
func WithPassword(password string) Option { return WithProperty("password", password) }

// WithProperty sets one of the properties that the driver is given with the URL.
func WithProperty(name, value string) Option { return WithProperties(map[string]string{name: value}) }

// WithProperties is [WithProperty] for each entry of a map.
func WithProperties(properties map[string]string) Option {
	return func(c *connector) { maps.Copy(c.properties, properties) }
}

// Connector returns what sql.OpenDB needs to reach the database at a JDBC URL. Connections come from
// java.sql.DriverManager as they are needed, so a wrong URL shows at the first use, such as Ping.
// Close the sql.DB before the VM.
//
// The value that sql.Conn.Raw gives has the method JavaObject() *troupe.Object, for the java.sql.Connection.
func Connector(vm *troupe.VM, url string, options ...Option) driver.Connector {
	c := &connector{vm: vm, url: url, properties: map[string]string{}}
	for _, option := range options {
		option(c)
	}
	return c
}

type connector struct {
	vm         *troupe.VM
	url        string
	properties map[string]string

	mu   sync.Mutex
	java *methods // nil until the first connection
}

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) { return c.connect(ctx, c.url) }

func (c *connector) Driver() driver.Driver { return c }

func (c *connector) Open(url string) (driver.Conn, error) { return c.connect(noCancel, url) }

func (c *connector) connect(ctx context.Context, url string) (driver.Conn, error) {
	if c.vm == nil {
		return nil, errors.New("jdbc: the VM is nil")
	}
	opened := new(conn)
	if err := opened.startThreads(c); err != nil {
		return nil, err
	}
	err := opened.do(ctx, func(*call) error { return opened.open(url, c.properties) })
	if err != nil {
		_ = opened.Close() // the first error is the cause
		return nil, err
	}
	return opened, nil
}

func (c *connector) methods(ctx context.Context) (_ *methods, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.java == nil {
		c.java, err = findMethods(ctx, c.vm)
	}
	return c.java, err
}

// Error is a java.sql.SQLException.
type Error struct {
	// SQLState is the standard's code, such as "23505" for a duplicate key. Some drivers leave it empty.
	SQLState string
	// VendorCode is the database's own number for the error.
	VendorCode int
	Message    string

	exception error
}

func (e *Error) Error() string {
	if e.SQLState == "" {
		return "jdbc: " + e.Message
	}
	return fmt.Sprintf("jdbc: %s (SQLSTATE %s)", e.Message, e.SQLState)
}

// Unwrap returns the *troupe.Exception, which has the class, the stack and the causes.
// It is nil if this package has refused the statement itself.
func (e *Error) Unwrap() error { return e.exception }

// asError returns an *Error for a SQLException, and any other error as it is.
func (j *methods) asError(err error) error {
	thrown, ok := err.(*troupe.Exception) //nolint:errorlint // one that is wrapped has been through here
	if !ok || !thrown.InstanceOf("java.sql.SQLException") {
		return err
	}
	// Without these two, the message is still worth returning.
	state, _ := j.getSQLState(noCancel, thrown.Throwable())
	code, _ := j.getErrorCode(noCancel, thrown.Throwable())
	e := &Error{SQLState: state, VendorCode: int(code), Message: thrown.Message, exception: thrown}
	if e.Message == "" {
		e.Message = thrown.ClassName
	}
	return e
}

// threw reports whether an error came from Java code, as when a driver lacks an optional method, and not from the VM.
func threw(err error) bool {
	_, ok := errors.AsType[*troupe.Exception](err)
	return ok
}
