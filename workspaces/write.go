package workspaces

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"unicode"

	"justin/internal/stamp"
	"justin/internal/text/clip"
	"justin/workspaces/internal/git"
)

// Write replaces or creates a file, and its folders. Text that should have
// history is committed first; if it cannot be, the write is refused.
func (r Reach) Write(ctx context.Context, name, content string) error {
	at, err := r.locate(name, true)
	if err != nil {
		return err
	}
	h := r.workspace.home
	old, _ := at.read() // what cannot be read has no history
	if at.dir == r.workspace.dir && isMemory(at.name) {
		content = h.redact(content)
	} else if h.savesMask(old, content) {
		return fmt.Errorf("not written: %s holds a secret that was masked when you read it, "+
			"and this would save the mask in its place. Use edit on the other lines", name)
	}
	if err := r.preserve(ctx, at, old, content); err != nil {
		return err
	}
	return h.edit(at.dir, func(root *os.Root) error {
		if now, err := readOrEmpty(root, at.name); err != nil && isMemory(at.name) {
			return err
		} else if now != old {
			return fmt.Errorf("%s has just been changed by someone else; read it again", name)
		}
		return writeAtomic(root, at.name, content)
	})
}

func (p place) read() (string, error) {
	root, err := openReal(p.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return readRegular(root, p.name, maxFileBytes)
}

// savesMask reports whether content repeats a line of old as it was shown with a secret masked.
func (h *Home) savesMask(old, content string) bool {
	text := asText(old)
	shown := h.redact(text)
	if shown == text {
		return false
	}
	masked := map[string]bool{}
	for line := range strings.Lines(shown) {
		masked[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(text) {
		delete(masked, strings.TrimSpace(line))
	}
	for line := range strings.Lines(content) {
		if masked[strings.TrimSpace(line)] {
			return true
		}
	}
	return false
}

func isMemory(name string) bool {
	return strings.EqualFold(name, memoryFile) || strings.HasPrefix(name, "memory/") && isMarkdown(name)
}

// Generating returns a reach for replacing text that justin made itself, which
// needs no commit first. So its writes start no process.
func (r Reach) Generating() Reach {
	r.generating = true
	return r
}

// preserve sees to it that a file's old text is in a commit before it is lost,
// if it is memory or has history. Without git only memory is protected.
func (r Reach) preserve(ctx context.Context, at place, old, next string) error {
	if r.generating || strings.Contains(next, old) {
		return nil
	}
	h := r.workspace.home
	for _, a := range h.areas() {
		name, inside := within(a.dir, path.Join(at.dir, at.name))
		if !inside || a.layout(name)&asFile == 0 {
			continue
		}
		a.mu.Lock()
		a.noticeOwner()
		a.record(Change{Author: r.workspace.id, Subject: "Save " + name + " before it is overwritten"})
		a.queueOpen()
		kept := a.known[name].kept
		a.mu.Unlock()
		if !kept && !isMemory(name) || a.layout(name)&working != 0 { // work goes on while git cannot
			continue
		}
		file, _ := h.versionOf(a.prefix+name, old, stamp.Stamp{})
		if a.repo.Holds(ctx, a.prefix+name, file.Content) {
			continue
		}
		err := h.withGit(ctx, func() error { return nil })
		switch {
		case a.repo.Holds(ctx, a.prefix+name, file.Content), errors.Is(err, git.ErrMissing) && !isMemory(name):
			continue
		case err == nil && kept:
			return fmt.Errorf("%s has just been changed by someone else; read it again", name)
		case err == nil:
			err = errors.New("it has no history, as when its folder holds a repository of its own")
		}
		return fmt.Errorf("%s is not changed, as that could not be undone (%w); add to it, or write another file", name, err)
	}
	return nil
}

// Edit replaces the one occurrence of old in a file. Line endings need not
// match, and the file keeps its own. Old text is protected as by [Reach.Write].
func (r Reach) Edit(name, old, replacement string) error {
	at, err := r.locate(name, true)
	if err != nil {
		return err
	}
	if old == "" {
		return errors.New("old is empty; quote the text to replace, or use write for a whole file")
	}
	if raw, err := at.read(); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w; use write to create it", name, fs.ErrNotExist)
	} else if !strings.Contains(replacement, old) {
		if err := r.preserve(context.Background(), at, raw, ""); err != nil {
			return err
		}
	}
	return r.workspace.home.edit(at.dir, func(root *os.Root) error {
		return rewrite(root, at.name, func(raw string) (string, error) {
			text := decode(raw)
			match := linesLike(text, old)
			if !strings.Contains(text, match) {
				match = unixLines(old) // the file's endings are mixed
			}
			switch first := strings.Index(text, match); {
			case first < 0:
				return "", fmt.Errorf("old is not in %s; read the file and quote it exactly, spaces included", name)
			case first != strings.LastIndex(text, match):
				return "", fmt.Errorf("old is in %s more than once; quote more of the text around it", name)
			}
			return strings.Replace(text, match, linesLike(text, replacement), 1), nil
		})
	})
}

// SaveAttachment stores a file that someone sent under files/, by a name that
// is safe in a shell and not taken, and returns its path in the workspace. The
// caller bounds content.
func (w *Workspace) SaveAttachment(name string, content io.Reader) (string, error) {
	root, err := openReal(w.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll("files", 0o755); err != nil {
		return "", err
	}
	stem, extension := safeName(name)
	for n := 1; ; n++ {
		saved := "files/" + stem + extension
		if n > 1 {
			saved = fmt.Sprintf("files/%s-%d%s", stem, n, extension)
		}
		f, err := root.OpenFile(saved, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		_, err = io.Copy(f, content)
		if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
			return "", errors.Join(err, root.Remove(saved))
		}
		return saved, nil
	}
}

func safeName(name string) (stem, extension string) {
	name = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	if name = strings.Trim(name, ".-_"); name == "" {
		name = "file"
	}
	if extension = path.Ext(name); len(extension) > 16 {
		extension = ""
	}
	stem = strings.TrimSuffix(name, extension)
	return stem[:clip.Boundary(stem, 120)], extension
}
