package workspaces

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"justin/internal/disk"
	"justin/internal/stamp"
	"justin/internal/text/clip"
	"justin/workspaces/internal/layout"
)

// Write replaces or creates a file, and its folders. Text that should have
// history is committed first; if it cannot be, the write is refused.
func (r Reach) Write(ctx context.Context, name, content string) error {
	at, err := r.locate(name, true)
	if err != nil {
		return err
	}
	h := r.workspace.home
	old, err := disk.ReadIn(at.dir, at.name)
	if text := disk.Decode(old); errors.Is(err, ErrTooLarge) || errors.Is(err, fs.ErrPermission) || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return fmt.Errorf("not written: %s cannot be read as UTF-8 text, so what it holds would be lost; write another file", name)
	}
	if wantsBinary(name, content) {
		return fmt.Errorf("not written: no program would open text named %s; write .csv, .md or .html, or make the file with a program", name)
	}
	if at.dir == r.workspace.dir && layout.IsMemory(at.name) {
		content = h.disk.Redact(content)
	} else if h.savesMask(old, content) {
		return fmt.Errorf("not written: %s holds a secret that was masked when you read it, "+
			"and this would save the mask in its place. Use edit on the other lines", name)
	}
	if !strings.Contains(content, old) {
		if err := h.Preserve(ctx, path.Join(at.dir, at.name), r.workspace.id); err != nil {
			return err
		}
	}
	return h.disk.Edit(at.dir, func(root *os.Root) error {
		if now, err := disk.ReadOrEmpty(root, at.name); err != nil && layout.IsMemory(at.name) {
			return err
		} else if now != old {
			return fmt.Errorf("%s has just been changed by someone else; read it again", name)
		}
		return disk.Write(root, at.name, disk.EncodeLike(old, content))
	})
}

const pdfHeader = "%PDF-"

// wantsBinary reports whether a name promises a format that content cannot be in.
func wantsBinary(name, content string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".docx", ".xlsx", ".xlsm", ".pptx", ".odt", ".ods", ".odp", ".epub", ".zip", ".gz", ".png", ".jpg", ".jpeg", ".gif", ".webp":
		return true
	case ".pdf":
		return !strings.HasPrefix(content, pdfHeader)
	default:
		return false
	}
}

// checkEncoding refuses a change that would mix UTF-8 into a file of an unknown encoding.
func checkEncoding(name, file, change string) error {
	if utf8.ValidString(file) || utf8.RuneCountInString(change) == len(change) {
		return nil
	}
	return fmt.Errorf("%s is not UTF-8, so only ASCII text can be changed or added; keep to that, or have it saved as UTF-8", name)
}

// savesMask reports whether content repeats a line of old as it was shown with a secret masked.
func (h *Home) savesMask(old, content string) bool {
	text := disk.Text(old)
	masked := map[string]bool{}
	for line := range strings.Lines(h.disk.Redact(text)) {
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
	if !stamp.Of(path.Join(at.dir, at.name)).Exists() {
		return fmt.Errorf("%s: %w; use write to create it", name, fs.ErrNotExist)
	}
	return r.workspace.replace(at, !strings.Contains(replacement, old), func(text string) (string, error) {
		match := disk.LinesLike(text, old)
		if !strings.Contains(text, match) {
			match = disk.UnixLines(old) // the file's endings are mixed
		}
		switch first, mixed := strings.Index(text, match), checkEncoding(name, text, old+replacement); {
		case strings.Contains(text, "\x00") || strings.HasPrefix(text, pdfHeader):
			return "", fmt.Errorf("%s cannot be edited as text, however it is quoted; change it with a program, or say that you cannot", name)
		case mixed != nil:
			return "", mixed
		case first < 0:
			return "", fmt.Errorf("old is not in %s; read the file and quote it exactly, spaces included", name)
		case first != strings.LastIndex(text, match):
			return "", fmt.Errorf("old is in %s more than once; quote more of the text around it", name)
		}
		return strings.Replace(text, match, disk.LinesLike(text, replacement), 1), nil
	})
}

// Rewrite changes a file's text in one step, whoever else is doing so. It is for
// text that justin made itself, which needs no commit first, and starts no process.
func (w *Workspace) Rewrite(name string, change func(text string) string) error {
	return w.replace(place{w.dir, name}, false, func(text string) (string, error) { return disk.LinesLike(text, change(disk.UnixLines(text))), nil })
}

// replace rewrites a file. If the change removes text, that is committed first.
func (w *Workspace) replace(at place, removes bool, change func(text string) (string, error)) error {
	if removes {
		if err := w.home.Preserve(context.Background(), path.Join(at.dir, at.name), w.id); err != nil {
			return err
		}
	}
	return w.home.disk.Edit(at.dir, func(root *os.Root) error { return disk.Rewrite(root, at.name, change) })
}

// SaveAttachment stores a file that someone sent under files/, by a name that
// is safe in a shell and not taken, and returns its path in the workspace. A file
// that is there already, under that name, is not stored twice. The caller bounds content.
func (w *Workspace) SaveAttachment(name string, content io.Reader) (string, error) {
	root, err := disk.OpenRoot(w.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll("files", 0o755); err != nil {
		return "", err
	}
	stem, extension := safeName(name)
	var taken []string
	for n := 1; ; n++ {
		saved := "files/" + stem + extension
		if n > 1 {
			saved = fmt.Sprintf("files/%s-%d%s", stem, n, extension)
		}
		f, err := root.OpenFile(saved, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			taken = append(taken, saved)
			continue
		} else if err != nil {
			return "", err
		}
		sum := sha256.New()
		size, err := io.Copy(io.MultiWriter(f, sum), content)
		if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
			return "", errors.Join(err, root.Remove(saved))
		}
		for _, earlier := range taken {
			if old, err := disk.Read(root, earlier, size); err == nil && sha256.Sum256([]byte(old)) == [sha256.Size]byte(sum.Sum(nil)) {
				return earlier, root.Remove(saved)
			}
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
