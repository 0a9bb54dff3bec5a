package source

import (
	"database/sql"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"justin/internal/stamp"
)

// Databases opens each file once. Its zero value is ready, and must be closed.
type Databases struct {
	opened map[string]*sql.DB
	copies []string // temporary folders, of databases that were in use
}

// Query returns a query's rows. A database or a table that is not there has none.
func (d *Databases) Query(file, query string) ([][]string, error) {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if d.opened == nil {
		d.opened = map[string]*sql.DB{}
	}
	if d.opened[file] == nil {
		db, err := d.open(file)
		if err != nil {
			return nil, err
		}
		d.opened[file] = db
	}
	rows, err := selectAll(d.opened[file], query)
	if err != nil && strings.Contains(err.Error(), "no such table") {
		return nil, nil
	}
	return rows, err
}

// open never lets SQLite write beside the file, as even a reader would. Recent
// changes are only in the write-ahead log, so a file that has one is copied.
func (d *Databases) open(file string) (*sql.DB, error) {
	address := url.URL{Scheme: "file", Path: file, RawQuery: "mode=ro&immutable=1"}
	if log, err := os.Stat(file + "-wal"); err == nil && log.Size() > 0 {
		dir, err := os.MkdirTemp("", "justin-import")
		if err != nil {
			return nil, err
		}
		d.copies = append(d.copies, dir)
		address = url.URL{Scheme: "file", Path: filepath.Join(dir, "copy")}
		if err := snapshot(file, dir); err != nil {
			return nil, err
		}
	}
	return sql.Open("sqlite", address.String())
}

// Close also removes the copies, which hold the source's keys.
func (d *Databases) Close() {
	for _, db := range d.opened {
		db.Close()
	}
	for _, dir := range d.copies {
		os.RemoveAll(dir)
	}
}

// snapshot copies a database and its log into a folder, between two checkpoints.
func snapshot(from, dir string) error {
	for range 5 {
		before := stamp.OfTarget(from)
		err := errors.Join(copyFile(from, dir+"/copy"), copyFile(from+"-wal", dir+"/copy-wal"))
		if err != nil || stamp.OfTarget(from).SameFile(before) {
			return err
		}
	}
	return errors.New("it keeps changing")
}

func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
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
