package openclaw

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"justin/internal/stamp"
	"justin/internal/text/document"
)

// query returns a query's rows from a database of the source. A database or a
// table that is not there has none; any other failure is the import's.
func (im *importer) query(file, query string) (rows [][]string) {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var err error
	if im.databases[file] == nil {
		im.databases[file], err = im.open(file)
	}
	if err == nil {
		rows, err = selectAll(im.databases[file], query)
	}
	if err != nil && !strings.Contains(err.Error(), "no such table") {
		im.fail(fmt.Errorf("reading %s: %w; stop OpenClaw and import again", file, err))
	}
	return rows
}

// open never lets SQLite write beside the file, as even a reader would. Recent
// changes are only in the write-ahead log, so a file that has one is copied.
func (im *importer) open(file string) (*sql.DB, error) {
	address := url.URL{Scheme: "file", Path: file, RawQuery: "mode=ro&immutable=1"}
	if log, err := os.Stat(file + "-wal"); err == nil && log.Size() > 0 {
		dir, err := os.MkdirTemp("", "justin-import")
		if err != nil {
			return nil, err
		}
		im.copies = append(im.copies, dir)
		address = url.URL{Scheme: "file", Path: filepath.Join(dir, "copy")}
		if err := snapshot(file, dir); err != nil {
			return nil, err
		}
	}
	return sql.Open("sqlite", address.String())
}

func (im *importer) closeDatabases() {
	for _, db := range im.databases {
		if db != nil {
			db.Close()
		}
	}
	for _, dir := range im.copies {
		os.RemoveAll(dir)
	}
}

// snapshot copies a database and its log into a folder, between two checkpoints.
func snapshot(from, dir string) error {
	to, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	for range 5 {
		before := stamp.OfTarget(from)
		err := errors.Join(file{from: from}.write(to, "copy"), file{from: from + "-wal"}.write(to, "copy-wal"))
		if err != nil || stamp.OfTarget(from).SameFile(before) {
			return err
		}
	}
	return errors.New("it keeps changing")
}

func selectAll(db *sql.DB, query string) ([][]string, error) {
	rows, err := db.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var all [][]string
	for rows.Next() {
		row, cells := make([]string, len(columns)), make([]any, len(columns))
		for i := range row {
			cells[i] = &row[i]
		}
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// state queries OpenClaw's shared database.
func (im *importer) state(query string) [][]string {
	return im.query(filepath.Join(im.Source, "state", "openclaw.sqlite"), query)
}

// stored parses a JSON document from a database.
func (im *importer) stored(text string) *document.Node {
	n, err := document.ParseJSON5(text)
	if err != nil {
		im.skip("a record in OpenClaw's database", "it is not valid JSON")
	}
	return n
}
