package workspaces

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"justin/internal/disk"
	"justin/internal/text/clip"
)

// maxReadBytes is about how much one Read returns.
const maxReadBytes = 32_000

// ErrNotText means that a file is binary; [Reach.Bytes] can read it.
var ErrNotText = errors.New("not a text file")

// Read returns a file's lines or a folder's entries, from line offset (the
// first is 1) and at most limit of them; zero leaves either open. When there is
// more, the text ends by saying how to go on.
func (r Reach) Read(path string, offset, limit int) (text string, err error) {
	err = r.inspect(path, func(root *os.Root, name string) error {
		source, err := openText(root, name)
		if err != nil {
			return err
		}
		defer source.Close()
		text, err = r.Page(transform.NewReader(source, disk.Decoder()), max(offset, 1), limit)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	return text, err
}

// openText opens a file, or a folder as a list of its entries.
func openText(root *os.Root, name string) (io.ReadCloser, error) {
	if info, err := root.Stat(name); err != nil || !info.IsDir() {
		f, _, err := disk.OpenRegular(root, name, os.O_RDONLY)
		return f, err
	}
	entries, err := disk.ReadDir(root, name)
	lines := make([]string, len(entries))
	for i, entry := range entries {
		lines[i] = entry.Name()
		if entry.IsDir() {
			lines[i] += "/"
		}
	}
	slices.Sort(lines)
	return io.NopCloser(strings.NewReader(strings.Join(lines, "\n"))), err
}

// Page is [Reach.Read] for any text. It holds no more than a page in memory, however long the source is.
func (r Reach) Page(source io.Reader, offset, limit int) (string, error) {
	h := r.workspace.home
	// The buffer is larger than a page so that no cut can halve a secret.
	lines := bufio.NewReaderSize(source, 2*maxReadBytes)
	var page strings.Builder
	for n := 1; ; n++ {
		line, err := lines.ReadSlice('\n')
		switch {
		case err != nil && err != io.EOF && !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		case bytes.IndexByte(line, 0) >= 0:
			return "", ErrNotText
		case len(line) == 0 && n == 1:
			return "[empty]", nil
		case len(line) == 0 && n <= offset:
			return "", fmt.Errorf("offset %d is past the last line, %d", offset, n-1)
		case len(line) == 0:
			return clip.UTF8(h.disk.Redact(disk.UnixLines(page.String()))), nil
		case n < offset:
		case n > offset && (n-offset == limit || page.Len()+len(line) > maxReadBytes):
			return clip.UTF8(h.disk.Redact(disk.UnixLines(page.String()))) + fmt.Sprintf("[More follows: read again with offset %d.]", n), nil
		case len(line) > maxReadBytes:
			start := h.disk.Redact(string(line))
			page.WriteString(start[:clip.Boundary(start, maxReadBytes)])
			fmt.Fprintf(&page, "\n[Line %d is cut here; use a command to see the rest.]\n", n)
		default:
			page.Write(line)
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
	}
}
