// Package disk reads and writes files safely. Those that a command may have tampered with are
// reached only through an [os.Root], and only if they are regular. Each is replaced whole or not at all.
package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// MaxFileBytes bounds a file that is versioned, edited or put in a prompt.
const MaxFileBytes = 16 << 20

// ErrTooLarge means that a file is past the size that the operation allows.
var ErrTooLarge = errors.New("too large")

// OpenRegular opens a regular file. It does not wait for a FIFO's writer.
func OpenRegular(root *os.Root, name string, flag int) (*os.File, fs.FileInfo, error) {
	f, err := root.OpenFile(name, flag|syscall.O_NONBLOCK, 0o644)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", name)
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// Read returns a regular file of up to limit bytes.
func Read(root *os.Root, name string, limit int64) (string, error) {
	f, info, err := OpenRegular(root, name, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if info.Size() > limit {
		return "", fmt.Errorf("%s is %w: %d bytes, and the limit is %d", name, ErrTooLarge, info.Size(), limit)
	}
	content, err := io.ReadAll(io.LimitReader(f, info.Size()))
	return string(content), err
}

// Write replaces a file whole, keeping its mode and making its folders.
func Write(root *os.Root, name, content string) error {
	if info, err := root.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a folder, a link or a device; name a regular file", name)
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(name, []byte(content), 0o644, renameio.WithRoot(root))
}

// Save replaces one of justin's own files, which only its user may read, and makes its folders.
func Save(file, content string) error {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(file, []byte(content), 0o600, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
}

// Lock excludes other goroutines and processes that name the same file, and dies with this
// process. It makes the file's folders.
func Lock(ctx context.Context, file string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(file)
	_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	return func() { lock.Close() }, err
}

// Rewrite replaces a file with what change makes of its text, in the same
// encoding, starting over if someone saves the file meanwhile.
func Rewrite(root *os.Root, name string, change func(text string) (string, error)) error {
	for range 5 {
		old, err := ReadOrEmpty(root, name)
		if err != nil {
			return err
		}
		changed, err := change(Decode(old))
		if err != nil || changed == Decode(old) {
			return err
		}
		if now, _ := ReadOrEmpty(root, name); now == old {
			return Write(root, name, EncodeLike(old, changed))
		}
	}
	return fmt.Errorf("%s keeps changing; try again", name)
}

// OpenRoot opens a folder by a path that held no links when it was vetted, and
// fails if one has been put in since.
func OpenRoot(dir string) (*os.Root, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	opened, errOpened := root.Stat(".")
	resolved, errResolved := filepath.EvalSymlinks(dir)
	named, errNamed := os.Lstat(dir)
	if errors.Join(errOpened, errResolved, errNamed) != nil || resolved != dir || !os.SameFile(opened, named) {
		root.Close()
		return nil, fmt.Errorf("%s has become a link, and is not followed", dir)
	}
	return root, nil
}

// ReadDir lists a folder. It does not wait at a FIFO.
func ReadDir(root *os.Root, name string) ([]fs.DirEntry, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.ReadDir(-1)
}

// ReadIn reads a file below dir, which must have no link in its path.
func ReadIn(dir, name string) (string, error) {
	root, err := OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return Read(root, name, MaxFileBytes)
}

// ReadOrEmpty takes a missing file for an empty one.
func ReadOrEmpty(root *os.Root, name string) (string, error) {
	content, err := Read(root, name, MaxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return content, err
}

// Reopen undoes a chmod with which a command has locked justin, and its own
// mindset, out of the whole folder.
func Reopen(dir string) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(dir, info.Mode()|0o700) // another user's folder stays as it is
	}
}
