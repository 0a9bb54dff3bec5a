package journal

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Tx is a transaction. It keeps its first failed statement, as a bufio.Writer
// does: later statements do nothing and return zero values, and the whole
// transaction fails. So an error returned by code that takes a Tx is always a
// refusal under that code's own rules, and never a fault of the storage.
type Tx struct {
	journal *Journal
	now     time.Time
	err     error
	events  []Event
	hooks   []func()
}

// Event says what a commit changed.
type Event struct {
	Topic        Topic
	Conversation ConversationID
}

// Topic is the sort of an event.
type Topic int

// The topics.
const (
	Arrived  Topic = iota // a conversation has something to act on
	Stopped               // its turn must end
	Queued                // it has something to deliver
	Changed               // it looks different in some other way; with no conversation, the people do
	Dequeued              // something has left its outbox
)

// Now is when the transaction began.
func (tx *Tx) Now() time.Time { return tx.now }

// Announce passes an event to the subscribers, once, after the commit.
func (tx *Tx) Announce(topic Topic, id ConversationID) {
	if event := (Event{topic, id}); !slices.Contains(tx.events, event) {
		tx.events = append(tx.events, event)
	}
}

// AfterCommit runs hook once the transaction is on disk.
func (tx *Tx) AfterCommit(hook func()) { tx.hooks = append(tx.hooks, hook) }

// Try runs do, and takes back what it changed if it returns an error.
func (tx *Tx) Try(do func() error) error {
	events, hooks := len(tx.events), len(tx.hooks)
	tx.Exec("SAVEPOINT try")
	err := do()
	if err != nil {
		tx.Exec("ROLLBACK TO try")
		tx.events, tx.hooks = tx.events[:events], tx.hooks[:hooks]
	}
	tx.Exec("RELEASE try")
	return err
}

// Exec runs a statement and reports whether it changed a row. Statements stay
// prepared, so a query's text must not vary with data.
func (tx *Tx) Exec(query string, args ...any) bool {
	_, changed := tx.exec(query, args)
	return changed
}

// Insert runs an INSERT and returns the new row's ID, or 0 if it made none.
func Insert[ID ~int64](tx *Tx, query string, args ...any) ID {
	if id, changed := tx.exec(query, args); changed {
		return ID(id)
	}
	return 0
}

// All returns a query's rows. Fields lists where each column goes.
func All[T any](tx *Tx, fields func(*T) []any, query string, args ...any) []T {
	statement := tx.prepare(query)
	if statement == nil {
		return nil
	}
	rows, err := statement.Query(args...)
	if !tx.check(err) {
		return nil
	}
	defer rows.Close()
	var found []T
	for rows.Next() {
		found = append(found, *new(T))
		if !tx.check(rows.Scan(fields(&found[len(found)-1])...)) {
			return nil
		}
	}
	tx.check(rows.Err())
	return found
}

// One returns a query's first row, or the zero value.
func One[T any](tx *Tx, fields func(*T) []any, query string, args ...any) (row T) {
	if found := All(tx, fields, query, args...); len(found) > 0 {
		row = found[0]
	}
	return row
}

// Column returns the values of a query with one column.
func Column[T any](tx *Tx, query string, args ...any) []T {
	return All(tx, only[T], query, args...)
}

// Get returns the first value of a query with one column, or the zero value.
func Get[T any](tx *Tx, query string, args ...any) T {
	return One(tx, only[T], query, args...)
}

func only[T any](value *T) []any { return []any{value} }

func (tx *Tx) exec(query string, args []any) (id int64, changed bool) {
	statement := tx.prepare(query)
	if statement == nil {
		return 0, false
	}
	result, err := statement.Exec(args...)
	if !tx.check(err) {
		return 0, false
	}
	// This driver knows both already, and cannot fail to give them.
	id, _ = result.LastInsertId()
	rows, _ := result.RowsAffected()
	return id, rows > 0
}

// prepare returns nil once the transaction has failed.
func (tx *Tx) prepare(query string) *sql.Stmt {
	if tx.err != nil {
		return nil
	}
	statement := tx.journal.statements[query]
	if statement == nil {
		if statement, tx.err = tx.journal.conn.PrepareContext(context.Background(), query); tx.err == nil {
			tx.journal.statements[query] = statement
		}
	}
	return statement
}

func (tx *Tx) check(err error) bool {
	if tx.err == nil {
		tx.err = err
	}
	return tx.err == nil
}

// Field is a Go value as a column, in either direction.
type Field interface {
	sql.Scanner
	driver.Valuer
}

// Time stores a time as Unix microseconds, and the zero time as 0.
func Time(t *time.Time) Field { return (*micros)(t) }

type micros time.Time

func (m *micros) Value() (driver.Value, error) {
	if time.Time(*m).IsZero() {
		return int64(0), nil
	}
	return time.Time(*m).UnixMicro(), nil
}

func (m *micros) Scan(stored any) error {
	n, ok := stored.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", stored)
	}
	if *m = (micros{}); n != 0 {
		*m = micros(time.UnixMicro(n))
	}
	return nil
}

// JSON stores a value as JSON, and an empty object as no text at all.
func JSON[T any](value *T) Field { return jsonField[T]{value} }

type jsonField[T any] struct{ value *T }

func (f jsonField[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(f.value)
	if string(text) == "{}" {
		return "", nil
	}
	return string(text), err
}

func (f jsonField[T]) Scan(stored any) error {
	text, ok := stored.(string)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", stored)
	}
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), f.value)
}
