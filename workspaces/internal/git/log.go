package git

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Logged is a commit that has been made.
type Logged struct {
	ID      string    `json:"id"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
	Diff    string    `json:"diff"` // unified
}

// Log returns the newest n commits that touch a path with one of the prefixes: a
// file's name, a folder's name and a slash, or "" for any path.
func (r Repo) Log(ctx context.Context, n int, prefixes ...string) ([]Logged, error) {
	tip, err := r.Tip(ctx)
	if tip == "" {
		return nil, err
	}
	args := []string{"--patch", "--max-count=" + strconv.Itoa(n), string(tip), "--"}
	for _, prefix := range prefixes {
		args = append(args, ":(literal,top)"+prefix)
	}
	return r.log(ctx, args...)
}

// Find returns the commit on this branch whose hash starts with prefix, and the
// zero value if there is none or it is a merge.
func (r Repo) Find(ctx context.Context, prefix string) (Logged, error) {
	tip, err := r.Tip(ctx)
	if tip == "" {
		return Logged{}, err
	}
	hash, err := r.Resolve(ctx, prefix)
	if hash == "" {
		return Logged{}, err
	}
	if base, err := r.MergeBase(ctx, tip, hash); base != hash {
		return Logged{}, err
	}
	found, err := r.log(ctx, "--no-walk", string(hash))
	if len(found) == 0 {
		return Logged{}, err
	}
	return found[0], nil
}

// Holds reports whether the newest commit has a file with this content.
func (r Repo) Holds(ctx context.Context, path, content string) bool {
	if !r.Exists() {
		return false
	}
	blob, _ := r.ask(ctx, "rev-parse", "--quiet", "--verify", r.head()+":"+path)
	return Hash(blob) == blobHash(content, Hash(blob))
}

// EverHeld reports whether any commit up to tip touched one of the patterns.
func (r Repo) EverHeld(ctx context.Context, tip Hash, patterns ...string) (bool, error) {
	out, err := r.run(ctx, nil, append([]string{"rev-list", "--max-count=1", "--full-history", string(tip), "--"}, patterns...)...)
	return out != "", err
}

func (r Repo) log(ctx context.Context, args ...string) ([]Logged, error) {
	separator := rand.Text() // which no file can hold
	out, err := r.run(ctx, nil, append([]string{
		"log", "--no-merges", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-color", "--no-show-signature",
		"--format=" + separator + "%H%n%at%n%an%n%s",
	}, args...)...)
	var commits []Logged
	for record := range strings.SplitSeq(out, separator) {
		if fields := strings.SplitN(record, "\n", 5); len(fields) == 5 {
			seconds, _ := strconv.ParseInt(fields[1], 10, 64)
			commits = append(commits, Logged{fields[0], fields[2], time.Unix(seconds, 0), fields[3], strings.TrimLeft(fields[4], "\n")})
		}
	}
	return commits, err
}

// MergeBase returns the newest commit that a and b both descend from, if any.
func (r Repo) MergeBase(ctx context.Context, a, b Hash) (Hash, error) {
	if a == "" || b == "" {
		return "", nil
	}
	base, err := r.ask(ctx, "merge-base", string(a), string(b))
	return Hash(base), err
}

// MergeText applies the change from base to theirs to ours. Where they clash,
// the result has the lines of both and clean is false; for binary content it
// is ours.
func (r Repo) MergeText(ctx context.Context, ours, base, theirs string) (merged string, clean bool, err error) {
	dir, err := os.MkdirTemp(r.Dir, "merge")
	if err != nil {
		return "", false, err
	}
	defer os.RemoveAll(dir)
	var files []string
	for i, content := range []string{ours, base, theirs} {
		if strings.Contains(content, "\x00") {
			return ours, false, nil
		}
		files = append(files, filepath.Join(dir, fmt.Sprint(i)))
		err = errors.Join(err, os.WriteFile(files[i], []byte(content), 0o600))
	}
	if err != nil {
		return "", false, err
	}
	merged, err = r.run(ctx, nil, append([]string{"merge-file", "--stdout"}, files...)...)
	if clashes := exitCode(err); clashes < 1 || clashes > 127 {
		return merged, true, err
	}
	merged, err = r.run(ctx, nil, append([]string{"merge-file", "--stdout", "--union"}, files...)...)
	return merged, false, err
}
