package backup_test

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"

	"justin/forum"
	"justin/internal/assistant/assistanttest"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/internal/model/modeltest"
)

func TestABacklogTravels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.Start(t, func(r modeltest.Request) modeltest.Reply {
			if r.Instructed(assistanttest.Main) {
				return r.Step(modeltest.Use("ticket_create", modeltest.Args{"mindset": "sysadmin", "title": "Job", "body": "x",
					"start": "later", "due": "1d", "priority": "high"}), modeltest.Say("Filed."))
			}
			return r.Step(modeltest.Use("ticket_update", modeltest.Args{"status": "review", "answers": []string{"Red"}}), modeltest.Say("Which?"))
		})
		w.Main.Say("File it")
		time.Sleep(48 * time.Hour)
		w.Ticket(1).Hear("is overdue")
		w.Chat.Forum("dev").Post("Shed", "Paint it").Hear("Choose an answer")
		w.WaitIdle()
		data := export(t, w.Journal)
		j := restored(t, data)
		journaltest.Do(t, j, func(tx *journal.Tx) {
			if filed := forum.Get(tx, 1); !filed.Filed() || !filed.Overdue(tx.Now()) || filed.Priority != 1 {
				t.Errorf("the filed ticket is %#v", filed)
			}
			if answers := forum.Answers(tx, forum.Get(tx, 2)); len(answers) != 1 {
				t.Errorf("the answers are %v", answers)
			}
		})
		if again := export(t, j); !bytes.Contains(again, []byte(`"raised": "2000-01-02T`)) || !bytes.Contains(again, []byte(`"raised": "0001-`)) {
			t.Errorf("what has been brought up is forgotten:\n%s", again)
		}
	})
}
