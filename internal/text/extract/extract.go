// Package extract gives the text of Word, Excel and PDF files.
//
// A small file can make a parser loop, recurse or allocate without end, so each
// is read by another process of this binary, with limits on time and memory.
package extract

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"strings"
	"time"

	"justin/internal/sandbox"
)

const (
	role        = "justin-extract"
	timeout     = 15 * time.Second
	maxHeap     = 400 << 20
	maxUnpacked = 200 << 20
	maxText     = 16 << 20
)

var errUnknown = errors.New("it is not text, an image or a PDF, nor a whole .docx or .xlsx without a password")

// Text returns a file's text. If that is not all of it, its last line says why.
func Text(ctx context.Context, file []byte) (string, error) {
	if !bytes.HasPrefix(file, []byte("%PDF-")) && !bytes.HasPrefix(file, []byte("PK")) {
		return "", errUnknown
	}
	var complaint strings.Builder
	child := sandbox.Reexec(role, false)
	child.Stdin, child.Stderr = bytes.NewReader(file), &complaint
	out, err := child.StdoutPipe()
	if err = cmp.Or(err, child.Start()); err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _ = child.Process.Kill() })()
	text, _ := io.ReadAll(io.LimitReader(out, maxText)) // the child's exit tells of a failure
	out.Close()
	if child.Wait() == nil && len(text) < maxText {
		return cmp.Or(strings.TrimSpace(string(text)), "[The file has no text.]"), nil
	}
	reason, _, _ := strings.Cut(cmp.Or(complaint.String(), "it is too long, or too slow"), "\n")
	if len(text) == 0 {
		return "", fmt.Errorf("the file cannot be read: %.200s", reason)
	}
	return fmt.Sprintf("%s\n[The rest cannot be read: %.200s]", text, reason), nil
}

func write(w io.Writer, file []byte) error {
	if file[0] == '%' {
		return writePDF(w, file)
	}
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return errUnknown
	}
	var size float64 // which the zip package holds each part to
	for _, part := range archive.File {
		size += float64(part.UncompressedSize64)
		part.Name = strings.ToLower(part.Name) // the format ignores their case
	}
	if size > maxUnpacked {
		return fmt.Errorf("it unpacks to over %d MiB", maxUnpacked>>20)
	} else if _, err := archive.Open(workbookPart); err == nil {
		return writeExcel(w, archive)
	}
	return writeWord(w, archive)
}

// The child is taken over here, so that every binary that can call [Text] can also answer it.
func init() {
	if os.Args[0] != role {
		return
	}
	log.SetFlags(0)
	go func() {
		var memory runtime.MemStats
		for began := time.Now(); time.Since(began) < timeout && memory.HeapAlloc+memory.StackInuse < maxHeap; time.Sleep(20 * time.Millisecond) {
			runtime.ReadMemStats(&memory)
		}
		log.Fatal("it takes too much time or memory")
	}()
	out := os.Stdout
	os.Stdout = nil // the PDF library prints its doubts
	file, _ := io.ReadAll(os.Stdin)
	if err := write(out, file); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}
