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

	"justin/internal/text/document"
)

// query returns a query's rows from a database of the source. A database or a
// table that is not there has none; any other failure is the import's.
func (im *importer) query(file, query string) [][]string {
	rows, err := readDatabase(file, query)
	if err != nil && !strings.Contains(err.Error(), "no such table") {
		im.fail(fmt.Errorf("reading %s: %w; stop OpenClaw and import again", file, err))
	}
	return rows
}

// readDatabase never lets SQLite write beside the file, as even a reader would. Recent
// changes are only in the write-ahead log, so a file that has one is copied.
func readDatabase(file, query string) ([][]string, error) {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	address := url.URL{Scheme: "file", Path: file, RawQuery: "mode=ro&immutable=1"}
	if log, err := os.Stat(file + "-wal"); err == nil && log.Size() > 0 {
		dir, err := os.MkdirTemp("", "justin-import")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		address = url.URL{Scheme: "file", Path: filepath.Join(dir, "copy")}
		if err := snapshot(file, address.Path); err != nil {
			return nil, err
		}
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return selectAll(db, query)
}

// snapshot copies a database and its log, between two checkpoints.
func snapshot(from, to string) error {
	for range 5 {
		before, err := os.Stat(from)
		if err != nil {
			return err
		}
		for _, suffix := range []string{"", "-wal"} {
			out, err := os.Create(to + suffix)
			if err != nil {
				return err
			}
			if err := errors.Join(file{from: from + suffix}.writeTo(out), out.Close()); err != nil {
				return err
			}
		}
		if after, err := os.Stat(from); err != nil || after.ModTime().Equal(before.ModTime()) {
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
