package search

import (
	"context"
	"strconv"
	"strings"

	"justin/forum"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/workspaces/history"
)

const (
	// batch is how many rows a transaction reads or removes, and batchBytes how
	// much text it indexes, so that a reply never waits long behind one.
	batch      = 100
	batchBytes = 64 << 10
)

type fileID int64

// catchUp indexes what has changed, and returns the files that the asker may see.
func (x *Index) catchUp(ctx context.Context, folders []Folder) (map[fileID]history.Document, error) {
	shown := map[fileID]history.Document{}
	for _, folder := range folders {
		if err := x.indexFolder(ctx, folder, shown); err != nil {
			return nil, err
		}
	}
	if err := x.inSteps(ctx, indexTickets); err != nil {
		return nil, err
	}
	return shown, x.inSteps(ctx, indexMessages)
}

// inSteps gives step one transaction after another for as long as it has more to do.
func (x *Index) inSteps(ctx context.Context, step func(*journal.Tx) (more bool)) error {
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := x.Journal.Update(func(tx *journal.Tx) { more = step(tx) }); err != nil {
			return err
		}
	}
	return nil
}

// add indexes a passage, and returns how much text that was.
func add(tx *journal.Tx, p passage, title, body string) int {
	id := journal.Insert[int64](tx, "INSERT INTO search_passages (file, ticket, entry, conversation, part, digest) VALUES (?, ?, ?, ?, ?, ?)",
		p.file, p.ticket, p.entry, p.conversation, p.part, p.digest)
	tx.Exec("INSERT INTO search_words (rowid, title, body) VALUES (?, ?, ?)", id, spaced(title), spaced(body))
	return len(title) + len(body)
}

// remove takes a batch of a file's passages, or a ticket's one, out of the index.
func remove(tx *journal.Tx, file fileID, ticket forum.Number) (more bool) {
	ids := journal.Column[int64](tx, "SELECT id FROM search_passages WHERE entry = 0 AND file = ? AND ticket = ? LIMIT ?", file, ticket, batch)
	for _, id := range ids {
		tx.Exec("DELETE FROM search_words WHERE rowid = ?", id)
		tx.Exec("DELETE FROM search_passages WHERE id = ?", id)
	}
	return len(ids) == batch
}

func indexTickets(tx *journal.Tx) (more bool) {
	size := 0
	for _, n := range journal.Column[forum.Number](tx, "SELECT ticket FROM search_backlog LIMIT ?", batch) {
		t := forum.Get(tx, n)
		remove(tx, 0, n)
		tx.Exec("DELETE FROM search_backlog WHERE ticket = ?", n)
		more = true
		size += add(tx, passage{ticket: n, conversation: t.Conversation}, t.Title, result(tx, t)+"\n"+forum.Brief(tx, n))
		if size > batchBytes {
			break
		}
	}
	return more
}

func indexMessages(tx *journal.Tx) (more bool) {
	last, _ := strconv.ParseInt(tx.Mark("search", "entry"), 10, 64)
	size := 0
	for _, m := range tx.EntryTextsAfter(journal.EntryID(last), batch) {
		for i, part := range split(m.Text) {
			if i == 0 && m.Role == model.User && strings.HasPrefix(part.text, "[") {
				_, part.text, _ = strings.Cut(part.text, "]\n") // the time and the speaker
			}
			size += add(tx, passage{entry: m.ID, conversation: m.Conversation, part: i}, "", part.text)
		}
		last, more = int64(m.ID), true
		if size > batchBytes {
			break
		}
	}
	if more {
		tx.SetMark("search", "entry", strconv.FormatInt(last, 10))
	}
	return more
}

type file struct {
	id          fileID
	name, stamp string
}

func (x *Index) indexFolder(ctx context.Context, folder Folder, shown map[fileID]history.Document) error {
	known, err := journal.View(x.Journal, func(tx *journal.Tx) []file {
		return journal.All(tx, func(f *file) []any { return []any{&f.id, &f.name, &f.stamp} },
			"SELECT id, name, stamp FROM search_files WHERE folder = ?", folder.Dir)
	})
	if err != nil {
		return err
	}
	stamps, current := map[string]string{}, map[string]fileID{}
	for _, document := range folder.Documents {
		stamps[document.Name] = document.Stamp
	}
	for _, f := range known {
		if stamp, exists := stamps[f.name]; exists && stamp == f.stamp {
			current[f.name] = f.id
		} else if err := x.inSteps(ctx, f.forget); err != nil {
			return err
		}
	}
	for _, document := range folder.Documents {
		if folder.Shows != nil && !folder.Shows(document.Name) {
			continue
		}
		id := current[document.Name]
		if id == 0 {
			if id, err = x.indexFile(ctx, folder.Dir, document); err != nil {
				return err
			}
		}
		shown[id] = document
	}
	if delete(shown, 0); len(current) < len(known) {
		const unused = "DELETE FROM search_vectors WHERE digest NOT IN (SELECT digest FROM search_passages WHERE entry = 0)"
		err = x.Journal.Update(func(tx *journal.Tx) { tx.Exec(unused) })
	}
	return err
}

func (f file) forget(tx *journal.Tx) (more bool) {
	if more = remove(tx, f.id, 0); !more {
		tx.Exec("DELETE FROM search_files WHERE id = ?", f.id)
	}
	return more
}

// indexFile returns no ID for a file that cannot be read, which hides no other.
func (x *Index) indexFile(ctx context.Context, dir string, document history.Document) (id fileID, err error) {
	text, unreadable := document.Text()
	if unreadable != nil {
		return 0, nil //nolint:nilerr // the next search tries it again
	}
	parts, done := split(text), 0
	err = x.inSteps(ctx, func(tx *journal.Tx) (more bool) {
		if id == 0 {
			id = journal.Insert[fileID](tx, "INSERT INTO search_files (folder, name, stamp) VALUES (?, ?, '')", dir, document.Name)
		}
		for _, part := range parts[done:min(done+batch, len(parts))] {
			add(tx, passage{file: id, part: done, digest: digest(part.text)}, "", strings.TrimSuffix(document.Name, ".md")+"\n"+part.text)
			done++
		}
		if more = done < len(parts); !more {
			tx.Exec("UPDATE search_files SET stamp = ? WHERE id = ?", document.Stamp, id)
		}
		return more
	})
	return id, err
}
