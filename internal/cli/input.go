package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readPiped reads text in whichever encoding its byte order mark names. It stops
// one byte past the limit, so that the caller can tell.
func readPiped(r io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit+1))
}

// question asks for one line. At the end of the input it returns [io.EOF].
func (c *cli) question(ctx context.Context, out io.Writer, text string, secret bool) (_ string, err error) {
	var line []byte
	fmt.Fprint(out, text)
	if secret && atKeyboard() {
		line, err = readHidden(ctx)
	} else {
		line, err = abandoning(ctx, func() ([]byte, error) { return c.answers.ReadBytes('\n') })
	}
	if secret || !atKeyboard() {
		fmt.Fprintln(out)
	}
	if errors.Is(err, io.EOF) && len(line) > 0 {
		err = nil
	}
	return strings.Trim(string(line), "\ufeff \t\r\n"), err
}

// readHidden reads a line from the keyboard without showing it.
func readHidden(ctx context.Context) ([]byte, error) {
	fd := int(os.Stdin.Fd())
	if state, err := term.GetState(fd); err == nil {
		defer func() { _ = term.Restore(fd, state) }() // after Ctrl-C too
	}
	return abandoning(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
}

func atKeyboard() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// abandoning returns what get returns, unless ctx ends first. It is for work
// that cannot be interrupted, such as reading the keyboard, in a process that is about to end.
func abandoning[T any](ctx context.Context, get func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = get()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
