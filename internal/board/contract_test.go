package board

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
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
	if err := q.Journal.Update(func(tx *journal.Tx) {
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
				r := httptest.NewRequest(http.MethodGet, "/", nil)
				r.SetPathValue("id", fmt.Sprint(c.ID))
				shown, err := (&page.View{Services: config.Services, Request: r}).Build("Thread", page.Thread(nil))
				if err != nil {
					t.Error(err)
				}
				for _, id := range regexp.MustCompile(`<article id="out(\d+)"`).FindAllStringSubmatch(fmt.Sprint(shown), -1) {
					var out journal.Output
					w.Do(func(tx *journal.Tx) { out = tx.Output(page.Number[journal.OutputID](id[1])) })
					if out.File != nil {
						out.File.Data = []byte(visit(t, link).get("/files/" + id[1]).body)
					}
					sent = append(sent, chattest.Sent{ID: chat.MessageID(out.Key), To: at, Text: out.Text, Buttons: out.Buttons, File: out.File})
				}
				return sent
			},
		}
	})
}
