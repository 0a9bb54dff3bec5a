package board

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"justin/forum"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/mindsets"
	"justin/workspaces"
)

// sendFile gives a file that a mindset has posted.
func (s *site) sendFile(w http.ResponseWriter, r *http.Request) error {
	out, err := query(s, func(tx *journal.Tx) (journal.Output, error) {
		out := tx.Output(pathNumber[journal.OutputID](r, "id"))
		_, err := page.Readable(tx, out.Conversation)
		return out, err
	})
	switch {
	case err != nil || out.File == nil:
		return cmp.Or(err, page.ErrMissing)
	case len(out.File.Data) == 0 && time.Since(out.At) > journal.KeepFiles:
		return refusal{http.StatusGone, "The board no longer has this file. Look in the mindset's workspace, or ask for it again."}
	}
	return offer(w, out.File.Name, out.File.Data)
}

// sendUpload gives back a file of a person's message, from the service that it came by.
func (s *site) sendUpload(w http.ResponseWriter, r *http.Request) error {
	in, err := query(s, func(tx *journal.Tx) (journal.Input, error) {
		in := tx.Input(pathNumber[journal.InputID](r, "id"))
		_, err := page.Readable(tx, in.Conversation)
		return in, err
	})
	n := pathNumber[int](r, "n")
	service, connected := s.Accounts.State(in.Details.Via).Adapter.(chat.Downloader)
	if err != nil || n >= len(in.Details.Files) || !connected {
		return cmp.Or(err, page.ErrMissing)
	}
	body, err := service.Download(r.Context(), in.Details.Files[n])
	if err != nil {
		return refusal{http.StatusGone, "This file can no longer be fetched. The mindset has its copy, under files/ in its workspace."}
	}
	defer body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, body, uploadLimit))
	if err != nil {
		return err
	}
	return offer(w, in.Details.Files[n].Name, data)
}

// sendResult gives the whole of a tool's result, of which a thread shows the start.
func (s *site) sendResult(w http.ResponseWriter, r *http.Request) error {
	text, err := query(s, func(tx *journal.Tx) (string, error) {
		result := tx.ToolResult(pathNumber[journal.EntryID](r, "id"))
		_, err := page.Readable(tx, result.Conversation)
		return result.Text, err
	})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, err = io.WriteString(w, text)
	return err
}

// sendHanded gives one of a ticket's files, which it reads as the ticket's mindset would.
func (s *site) sendHanded(w http.ResponseWriter, r *http.Request) error {
	file := r.FormValue("path")
	m, err := query(s, func(tx *journal.Tx) (mindsets.Mindset, error) {
		t := forum.Get(tx, pathNumber[forum.Number](r, "ticket"))
		if _, err := page.Readable(tx, t.Conversation); err != nil || !slices.Contains(forum.Files(tx, t.Number), forum.File(file)) {
			return mindsets.Mindset{}, page.ErrMissing
		}
		return s.mindset(t.Mindset)
	})
	if err != nil {
		return err
	}
	data, err := m.Workspace.Reach(workspaces.Grant{Path: file}).Bytes(file, uploadLimit)
	if err != nil {
		return refusal{http.StatusGone, "This cannot be opened here: " + err.Error()}
	}
	return offer(w, filepath.Base(file), data)
}

// offer shows a file whose bytes are a plain image. Any other is only offered for saving, as it could be a page.
func offer(w http.ResponseWriter, name string, data []byte) error {
	kind, disposition := http.DetectContentType(data), "inline"
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		kind, disposition = "application/octet-stream", "attachment"
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
	_, err := w.Write(data)
	return err
}

func (srv *Server) uploads() string { return filepath.Join(srv.StateDir, "uploads") }

// storeUpload stores an upload where [Server.Download] will find it, and clears away old ones.
func (srv *Server) storeUpload(part *multipart.Part, d *draft) error {
	if err := os.MkdirAll(srv.uploads(), 0o700); err != nil {
		return err
	}
	old, _ := os.ReadDir(srv.uploads()) // clearing can wait for the next upload
	for _, entry := range old {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > uploadLife {
			_ = os.Remove(filepath.Join(srv.uploads(), entry.Name()))
		}
	}
	file, err := os.CreateTemp(srv.uploads(), "")
	if err != nil {
		return err
	}
	size, err := io.Copy(file, part)
	d.files = append(d.files, chat.Attachment{Name: part.FileName(), Type: part.Header.Get("Content-Type"), Size: size, Ref: filepath.Base(file.Name())})
	return errors.Join(err, file.Sync(), file.Close())
}

// Download implements [chat.Downloader].
func (srv *Server) Download(_ context.Context, file chat.Attachment) (io.ReadCloser, error) {
	body, err := os.OpenInRoot(srv.uploads(), file.Ref)
	if err != nil {
		return nil, errors.New("the board no longer has it")
	}
	return body, nil
}
