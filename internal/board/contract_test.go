package board

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"justin/internal/assistant/assistanttest"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

// queued is the board with the outbox row that comes before any send. The row
// is the board's only copy of a message.
type queued struct {
	*Server
	id journal.ConversationID
}

func (q queued) Send(ctx context.Context, out chat.Outgoing) (chat.MessageID, error) {
	if err := q.config.Journal.Update(func(tx *journal.Tx) {
		tx.Say(journal.Output{Conversation: q.id, Key: out.Key, Text: out.Text, Extras: journal.Extras{Buttons: out.Buttons, File: out.File}})
		tx.Exec("UPDATE outbox SET pending = 0")
	}); err != nil {
		return "", err
	}
	return q.Server.Send(ctx, out)
}

func TestContract(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Harness {
		w, at := assistanttest.Start(t, modeltest.Sequence(modeltest.Say("unused"))), chat.Address{Account: Account, Chat: "sysadmin", Thread: "post"}
		var c journal.Conversation
		w.Do(func(tx *journal.Tx) { c = tx.AddConversation(journal.Conversation{Address: at, Kind: chat.Forum}) })
		var link string
		config := Config{Host: "127.0.0.1", StateDir: t.TempDir(), Services: servicesOf(w.Assistant), Setup: allSet{}, Listening: func(printed string) { link = printed }}
		pass, err := loadCredentials(config.StateDir)
		if err != nil {
			t.Fatal(err)
		}
		thread := fmt.Sprint("/threads/", c.ID)
		return chattest.Harness{
			New:     func() chat.Adapter { return queued{New(config), c.ID} },
			Person:  owner.ID,
			At:      at,
			Secrets: []string{pass.token, pass.prefix},
			Say:     func(text string) { visit(t, link).say(thread, text) },
			Attach:  func(text string, file chat.File) { visit(t, link).say(thread, text, file) },
			Press: func(button chat.Button) {
				v := visit(t, link)
				holds(t, v.page(thread), `name="line" value="`+button.Command+`"`)
				holds(t, v.want(v.send(v.form(thread+"/commands", "line", button.Command)), http.StatusOK).body, "ran "+button.Command)
			},
			Sent: func() (sent []chattest.Sent) {
				var messages []*page.Message
				w.Do(func(tx *journal.Tx) {
					for _, i := range new(page.Frame).Timeline(tx, c, 0).Items {
						key := journal.Get[chat.MessageID](tx, "SELECT key FROM outbox WHERE id = ?", i.Message.ID)
						sent = append(sent, chattest.Sent{ID: key, To: at, Text: i.Message.Text, Buttons: i.Message.Buttons, File: i.Message.File})
						messages = append(messages, i.Message)
					}
				})
				for _, m := range messages {
					if m.File != nil {
						m.File.Data = []byte(visit(t, link).get(fmt.Sprint("/files/", m.ID)).body)
					}
				}
				return sent
			},
		}
	})
}
