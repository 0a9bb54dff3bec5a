package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"justin/internal/disk"
)

// staleAfter is the age at which a branch's lock has outlived its git, which holds one for milliseconds.
const staleAfter = 10 * time.Minute

// File is a file's next state. The zero value deletes it.
type File struct {
	Mode    Mode
	Content string
	Blob    Hash // instead of Content, for what the repository already holds
}

// Commit is a commit to make.
type Commit struct {
	Author, Message string
	Time            time.Time
	Files           map[string]File
	// Gone, if set, is asked about each other tracked path, to delete it.
	Gone func(path string) bool
	// Merges is a second parent.
	Merges Hash
}

// Ready returns an error, with its fix, if a commit would fail or get in a person's way.
func (r Repo) Ready(ctx context.Context) error {
	_, err := r.ref(ctx)
	return err
}

func (r Repo) ref(ctx context.Context) (string, error) {
	if r.Branch != "" {
		return r.head(), r.unlocked(r.head())
	}
	home := filepath.Dir(r.Dir)
	if slices.ContainsFunc([]string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"}, r.has) {
		return "", fmt.Errorf("the repository in %s is in the middle of a merge or rebase; finish or abort it, as `git status` there explains", home)
	}
	ref, err := r.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return "", err
	} else if ref == "" {
		branch, _ := r.ask(ctx, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(refname:short)", "refs/heads/*")
		return "", fmt.Errorf("the repository in %s is on no branch (a detached HEAD); run `git switch %s` there", home, cmp.Or(branch, "-c main"))
	}
	return ref, cmp.Or(r.unlocked(ref), r.unlocked("HEAD"))
}

// unlocked waits as long as git would for a reference's lock to go, and removes a stale one.
func (r Repo) unlocked(ref string) error {
	lock := filepath.Join(r.Dir, ref+".lock")
	for range 10 {
		info, err := os.Lstat(lock)
		if err != nil || time.Since(info.ModTime()) > staleAfter && os.Remove(lock) == nil {
			return nil //nolint:nilerr // git reports what else may be wrong
		}
		time.Sleep(10 * time.Millisecond)
	}
	return fmt.Errorf("git has left the lock %s; delete it if no git is running, or justin will once it is ten minutes old", lock)
}

// Commit makes all of the commits or none, leaving out those that change
// nothing, and reports whether any was left. It fails rather than replace a
// commit that someone else makes meanwhile.
func (r Repo) Commit(ctx context.Context, commits ...Commit) (bool, error) {
	ref, err := r.ref(ctx)
	if err != nil {
		return false, err
	}
	tip, err := r.Tip(ctx)
	if err != nil {
		return false, err
	}
	stream, err := r.stream(ctx, ref, tip, commits...)
	if err != nil {
		return false, err
	}
	if stream == nil {
		_ = r.catchUpIndex(ctx) // an earlier commit may have found it locked
		return false, nil
	}
	if err := r.advance(ctx, tip, stream, "fast-import", "--quiet", "--done"); err != nil {
		return false, err
	}
	if strings.HasPrefix(string(tip), "00") { // one time in 256
		_, _ = r.run(ctx, nil, "gc", "--auto", "--quiet")
	}
	return true, nil
}

// FastForward moves the branch from one commit on to a descendant of it.
func (r Repo) FastForward(ctx context.Context, from, to Hash) error {
	ref, err := r.ref(ctx)
	if err != nil {
		return err
	}
	return r.advance(ctx, from, nil, "update-ref", ref, string(to), string(from))
}

// stream returns what git fast-import needs to make the commits after parent, or nil if none changes anything.
func (r Repo) stream(ctx context.Context, ref string, parent Hash, commits ...Commit) ([]byte, error) {
	tree, err := r.Tree(ctx, parent)
	var stream bytes.Buffer
	for _, c := range commits {
		if c.Files = c.applyTo(tree, parent); len(c.Files) == 0 && c.Merges == "" {
			continue
		} else if stream.Len() == 0 && parent != "" {
			fmt.Fprintf(&stream, "reset %s\nfrom %s\n", ref, parent)
		}
		c.write(&stream, ref)
	}
	if err != nil || stream.Len() == 0 {
		return nil, err
	}
	return append(stream.Bytes(), "done\n"...), nil // a stream that is cut off commits nothing
}

// applyTo updates tree and returns the files that make a difference to it.
func (c Commit) applyTo(tree Tree, tip Hash) map[string]File {
	changes := map[string]File{}
	for path := range tree {
		if _, named := c.Files[path]; !named && c.Gone != nil && c.Gone(path) {
			changes[path] = File{}
			delete(tree, path)
		}
	}
	for path, file := range c.Files {
		entry := Entry{file.Mode, file.Blob}
		if file.Mode != "" && file.Blob == "" {
			entry.Blob = blobHash(file.Content, tip)
		}
		if tree[path] != entry {
			changes[path], tree[path] = file, entry
		}
	}
	return changes
}

func (c Commit) write(stream *bytes.Buffer, ref string) {
	author := strings.Join(strings.FieldsFunc(c.Author, func(r rune) bool { return r <= ' ' || r == '<' || r == '>' }), " ")
	when := fmt.Sprintf("%d %s", c.Time.Unix(), c.Time.Format("-0700"))
	message := strings.ReplaceAll(c.Message, "\x00", "") + "\n"
	fmt.Fprintf(stream, "commit %s\nauthor %s <justin@localhost> %s\ncommitter justin <justin@localhost> %[3]s\ndata %d\n%s",
		ref, author, when, len(message), message)
	if c.Merges != "" {
		fmt.Fprintf(stream, "merge %s\n", c.Merges)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for _, path := range slices.Sorted(maps.Keys(c.Files)) {
		switch file := c.Files[path]; {
		case file.Mode == "":
			fmt.Fprintf(stream, "D \"%s\"\n", quote(path))
		case file.Blob != "":
			fmt.Fprintf(stream, "M %s %s \"%s\"\n", file.Mode, file.Blob, quote(path))
		default:
			fmt.Fprintf(stream, "M %s inline \"%s\"\ndata %d\n%s\n", file.Mode, quote(path), len(file.Content), file.Content)
		}
	}
}

// indexMark is a file that exists while the index lags behind the branch. It
// holds the commit that the index was last in step with.
const indexMark = "justin-index"

// advance runs a command that moves the branch on from tip, and has the index follow.
func (r Repo) advance(ctx context.Context, tip Hash, stdin []byte, args ...string) error {
	if r.Branch == "" && !r.has(indexMark) {
		if err := disk.Save(filepath.Join(r.Dir, indexMark), string(tip)); err != nil {
			return err
		}
	}
	_, err := r.run(ctx, stdin, args...)
	if err == nil {
		_ = r.catchUpIndex(ctx) // a locked index is caught up after a later commit
	}
	return err
}

// catchUpIndex brings the index up to the branch, apart from what a person has
// staged. Otherwise their next commit would take justin's commits back.
func (r Repo) catchUpIndex(ctx context.Context) error {
	if r.Branch != "" || !r.has(indexMark) {
		return nil
	}
	mark := filepath.Join(r.Dir, indexMark)
	since, err := os.ReadFile(mark)
	if err != nil {
		return err
	}
	before, errBefore := r.Tree(ctx, Hash(since))
	now, errNow := r.Tree(ctx, "HEAD")
	index, errIndex := r.list(ctx, 1, "ls-files", "--stage", "-z")
	if err := errors.Join(errBefore, errNow, errIndex); err != nil {
		return err
	}
	var updates bytes.Buffer
	for _, path := range Differences(before, now) {
		switch entry, kept := now[path]; {
		case index[path] != before[path]: // staged by a person
		case kept:
			fmt.Fprintf(&updates, "%s %s\t%s\x00", entry.Mode, entry.Blob, path)
		default:
			fmt.Fprintf(&updates, "0 %s\t%s\x00", before[path].Blob, path)
		}
	}
	if _, err := r.run(ctx, updates.Bytes(), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	return os.Remove(mark)
}
