// Package journal stores everything that is in flight, in SQLite.
//
// Whatever starts a turn is an inbox row, unique by its source. Whatever people
// see is an outbox row with a stable key. A commit is on disk before anyone
// hears of it, and subscribers hear of it in process, so nothing polls. No
// transaction may span network or process I/O: they run one at a time.
package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Faults of the journal's file.
var (
	ErrFull    = errors.New("the journal cannot be written: free some disk space, then start justin again")
	ErrDamaged = errors.New("the journal is damaged: restore state/ from a copy, or move it aside to start with an empty board")
)

// options hold from the moment that the connection opens.
const options = "_pragma=busy_timeout(10000)&_pragma=synchronous(FULL)"

// A commit changes a few bytes in each of some ten pages, and writes them whole,
// so pages are small. Their size must be set before anything is written. On macOS
// only a full sync keeps a power cut during a checkpoint from damaging the file.
const settings = `
	PRAGMA page_size = 1024;
	PRAGMA journal_mode = WAL;
	PRAGMA checkpoint_fullfsync = ON;
	PRAGMA temp_store = MEMORY;`

// Journal is an open journal. It is safe for concurrent use.
type Journal struct {
	mu          sync.Mutex
	db          *sql.DB
	conn        *sql.Conn
	statements  map[string]*sql.Stmt
	subscribers []func(Event)
	changed     chan struct{}     // closed, and replaced, by each commit that has events
	unstored    map[string]string // by their outputs' keys
	fault       error
	broken      chan error
}

// Open opens the journal in a folder, creating or migrating it as needed.
func Open(dir string) (*Journal, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(dir, "journal.db"))
	if err != nil {
		return nil, err
	}
	// SQLite does not wait for another process that is also turning on the log,
	// and waits only so long for one that is migrating.
	opening := flock.New(filepath.Join(dir, "journal.lock"))
	if err := opening.Lock(); err != nil {
		return nil, err
	}
	defer opening.Close()
	// A commit need not wait for the file's times to be stored too. macOS has no such call.
	_, _ = sqlite.Fdatasync(true)
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err != nil {
		return nil, err
	}
	j := &Journal{db: db, statements: map[string]*sql.Stmt{}, unstored: map[string]string{}, broken: make(chan error, 1), changed: make(chan struct{})}
	if j.conn, err = db.Conn(context.Background()); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, j.classify(err)), db.Close())
	}
	if _, err = j.conn.ExecContext(context.Background(), settings); err != nil {
		err = j.classify(err)
	} else {
		err = j.migrate()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), j.Close())
	}
	return j, nil
}

// Close closes the journal. Later transactions fail.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	var errs []error
	for _, statement := range j.statements { // one left open would keep the log from being checkpointed
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, j.conn.Close(), j.db.Close())...)
}

// Broken yields the fault that has made the file unusable. From then on every
// transaction fails with it, so nothing is acknowledged that is not stored.
func (j *Journal) Broken() <-chan error { return j.broken }

// Subscribe has each later commit's events passed to hear, which must not block.
func (j *Journal) Subscribe(hear func(Event)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.subscribers = append(j.subscribers, hear)
}

// NextChange returns a channel that the next commit with an event closes. Take it
// before reading, and outside any transaction, so that no change is missed.
func (j *Journal) NextChange() <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.changed
}

// Write runs do in a transaction, and commits unless do or a statement failed.
func (j *Journal) Write(do func(*Tx) error) error {
	tx, subscribers, err := j.transact("BEGIN IMMEDIATE", do)
	if err != nil {
		return err
	}
	for _, hook := range tx.hooks {
		hook()
	}
	for _, event := range tx.events {
		for _, hear := range subscribers {
			hear(event)
		}
	}
	return nil
}

// Update is Write for a change that only a statement can fail.
func (j *Journal) Update(do func(*Tx)) error {
	return j.Write(func(tx *Tx) error { do(tx); return nil })
}

// Read runs do on one consistent view of the journal.
func (j *Journal) Read(do func(*Tx)) error {
	_, _, err := j.transact("BEGIN", func(tx *Tx) error { do(tx); return nil })
	return err
}

// View returns what get finds in one consistent view of the journal.
func View[T any](j *Journal, get func(*Tx) T) (found T, err error) {
	err = j.Read(func(tx *Tx) { found = get(tx) })
	return found, err
}

func (j *Journal) transact(begin string, do func(*Tx) error) (*Tx, []func(Event), error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	tx := &Tx{journal: j, now: time.Now().Truncate(time.Microsecond), err: j.fault}
	if tx.Exec(begin); tx.err != nil {
		return nil, nil, j.classify(tx.err)
	}
	committed := false
	defer func() {
		if !committed {
			// SQLite has already rolled back after some faults, and then refuses this.
			_, _ = j.conn.ExecContext(context.Background(), "ROLLBACK")
		}
	}()
	if err := do(tx); err != nil && tx.err == nil {
		return nil, nil, err
	}
	if tx.Exec("COMMIT"); tx.err != nil {
		return nil, nil, j.classify(tx.err)
	}
	committed = true
	if len(tx.events) > 0 {
		close(j.changed)
		j.changed = make(chan struct{})
	}
	return tx, j.subscribers, nil
}

// classify explains a fault of the file, and refuses all further work.
func (j *Journal) classify(err error) error {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok || j.fault != nil {
		return err
	}
	const primaryCode = 0xff
	switch cause.Code() & primaryCode {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		j.fault = fmt.Errorf("%w (%w)", ErrFull, err)
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		j.fault = fmt.Errorf("%w (%w)", ErrDamaged, err)
	default:
		return fmt.Errorf("journal: %w", err)
	}
	j.broken <- j.fault
	return j.fault
}
