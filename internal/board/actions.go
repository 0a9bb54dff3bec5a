package board

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"justin/forum"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
)

const (
	textLimit   = 1 << 20
	uploadLimit = 100 << 20 // for one message
	mostParts   = 50
	// uploadLife is far longer than a message waits for the turn that fetches its files.
	uploadLife = 7 * 24 * time.Hour
)

// say passes on what the owner writes in a conversation, on whatever service it is.
// An answer with content means that no files were taken, so the page keeps them.
func (s *site) say(w http.ResponseWriter, r *http.Request) error {
	place, err := s.placeOf(r)
	if err != nil {
		return err
	}
	return s.receive(w, r, func(d draft) error {
		if line, private := s.sink.Layout().PrivateLine(d.fields["text"]); private {
			return s.command(w, r, place, line)
		}
		if d.fields["text"] == "" && len(d.files) == 0 {
			return refuse("Write something first.")
		}
		m := d.message(place)
		if err := s.sink.Receive(r.Context(), []chat.Message{m}); err != nil || len(m.Files) == 0 {
			return noContent(w, err)
		}
		in, err := journal.View(s.Journal, func(tx *journal.Tx) journal.Input {
			return tx.InputFrom(pathNumber[journal.ConversationID](r, "id"), intake.Source(m.ID))
		})
		if in.ID == 0 || len(in.Details.Files) > 0 {
			return noContent(w, err)
		}
		write(w, http.StatusOK, s.view(r).Markdown("The files are still attached below.")) // it was a command
		return nil
	})
}

// openTicket opens a post in a mindset's forum.
func (s *site) openTicket(w http.ResponseWriter, r *http.Request) error {
	return s.receive(w, r, func(d draft) error {
		place, title := s.Accounts.State(Account).Found.Channels[d.fields["mindset"]], d.fields["title"]
		switch _, filed := forum.CutLater(d.fields["prefix"] + title); {
		case place.Kind != chat.Forum:
			return refuse("Choose a mindset for the ticket.")
		case title == "":
			return refuse("A ticket needs a title.")
		case len(d.files) > 0 && filed:
			return refuse("Files are not kept for later. Remove them, and attach them when the ticket starts.")
		}
		place.Thread, place.Title, place.Author = chat.ThreadID(d.id()), d.fields["prefix"]+title, owner.ID
		m := d.message(place)
		m.Text, m.Opens = cmp.Or(m.Text, title), true
		if err := s.sink.Receive(r.Context(), []chat.Message{m}); err != nil {
			return err
		}
		return s.goTo(w, r, place.Address)
	})
}

// press runs a button's command, which a form may give in parts.
func (s *site) press(w http.ResponseWriter, r *http.Request) error {
	place, err := s.placeOf(r)
	if err = cmp.Or(err, r.ParseForm()); err != nil {
		return err
	}
	line := strings.Join(r.PostForm["line"], " ")
	if line == "stop" { // as if typed, so that the thread shows why its turn ended
		stop := draft{fields: map[string]string{"nonce": rand.Text(), "text": "/stop"}}
		return noContent(w, s.sink.Receive(r.Context(), []chat.Message{stop.message(place)}))
	}
	return s.command(w, r, place, line)
}

// command runs one, and gives its answer to this page alone.
func (s *site) command(w http.ResponseWriter, r *http.Request, place chat.Place, line string) error {
	reply := s.sink.Command(r.Context(), chat.Command{Place: place, Sender: owner, Line: line})
	write(w, http.StatusOK, s.view(r).Markdown(reply))
	return nil
}

func (s *site) placeOf(r *http.Request) (chat.Place, error) {
	c, err := query(s, func(tx *journal.Tx) (journal.Conversation, error) {
		return page.Readable(tx, pathNumber[journal.ConversationID](r, "id"))
	})
	switch {
	case err != nil:
		return chat.Place{}, err
	case c.Address.Chat == "":
		return chat.Place{}, refuse("This ticket's thread has not been opened on its service yet. Health shows what is not connected.")
	}
	return chat.Place{Address: c.Address, Kind: c.Kind, Name: c.Name}, nil
}

// draft is a form that is to become a message.
type draft struct {
	fields map[string]string
	files  []chat.Attachment
}

// id is the same when a page sends a draft again, not knowing that it arrived,
// and another if the draft has been changed.
func (d draft) id() string {
	content := fmt.Appendf(nil, "%q", d.fields) // with its nonce
	for _, file := range d.files {
		content = fmt.Appendf(content, "%q%d", file.Name, file.Size)
	}
	return digest(string(content))
}

func (d draft) message(place chat.Place) chat.Message {
	return chat.Message{ID: chat.MessageID(d.id()), Place: place, Sender: owner, Text: d.fields["text"], Files: d.files, At: time.Now()}
}

// receive reads a form, and uses it. If that fails, it keeps none of the form's files.
func (s *site) receive(w http.ResponseWriter, r *http.Request, use func(draft) error) (err error) {
	d := draft{fields: map[string]string{"nonce": rand.Text()}}
	defer func() {
		for _, file := range d.files {
			if err != nil {
				_ = os.Remove(filepath.Join(s.uploads(), file.Ref)) // or else it goes with age
			}
		}
	}()
	r.Body = http.MaxBytesReader(w, r.Body, uploadLimit)
	if err := s.readDraft(r, &d); err != nil {
		if _, tooBig := errors.AsType[*http.MaxBytesError](err); tooBig {
			return refusal{http.StatusRequestEntityTooLarge, "That is too much for one message, which holds 1 MiB of text and 100 MiB of files."}
		}
		return err
	}
	return use(d)
}

// readDraft streams a form, so that its files never pass through a folder that a command could read.
func (s *site) readDraft(r *http.Request, d *draft) error {
	form, err := r.MultipartReader()
	if err != nil {
		return refuse("A message is sent as multipart/form-data.")
	}
	for range mostParts {
		part, err := form.NextPart()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case part.FileName() != "":
			err = s.storeUpload(part, d)
		default:
			var text []byte
			text, err = io.ReadAll(http.MaxBytesReader(nil, part, textLimit))
			d.fields[part.FormName()] = strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(string(text), "\ufffd"), "\r\n", "\n"))
		}
		if err != nil {
			return err
		}
	}
	return refuse("That is too many files for one message: send them in an archive.")
}
