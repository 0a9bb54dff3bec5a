package approvals_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

// world has a tool that needs approval, and a model that uses it on whatever follows "Run ".
type world struct {
	*assistanttest.World
	t        *testing.T
	question approvals.Question
	ran      []string
	member   chat.User
	admin    chat.User
}

func scenario(t *testing.T, play func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, question: approvals.Question{Action: "launch", Format: "sh"}}
		w.World = assistanttest.New(t, func(r modeltest.Request) modeltest.Reply {
			if results := r.Results(); len(results) > 0 {
				return modeltest.Say("Result: " + results[0])
			}
			if _, what, asked := strings.Cut(r.Input(), "Run "); asked {
				return modeltest.Use("launch", modeltest.Args{"what": what})
			}
			return modeltest.Say("Hello.")
		})
		w.member, w.admin = w.Chat.Allow("mia"), w.Chat.Allow("ada")
		w.Adjust = func(s *assistant.Settings) { s.MaxConcurrent = 1 }
		w.Features = func(*assistant.Assistant) []assistant.Feature {
			return []assistant.Feature{approvals.Feature(), {Tools: w.tools}}
		}
		w.Start()
		w.Do(func(tx *journal.Tx) {
			tx.Link(journal.Identity{Service: w.Chat.Name, User: w.admin.ID}, tx.SavePerson(journal.Person{Name: "Ada", Role: journal.RoleAdmin}))
		})
		play(w)
	})
}

func (w *world) tools(context.Context, *tools.Scope) []turn.Tool {
	type args struct {
		What string `json:"what"`
	}
	tool := tools.External(catalog.Tool{Name: "launch", Capability: "tickets"}, "", func(_ context.Context, _ turn.Call, a args) (turn.Result, error) {
		w.ran = append(w.ran, a.What)
		return tools.Text("launched "+a.What, nil)
	})
	tool.Gate = approvals.Gate(w.Secrets, func(_ *journal.Tx, call turn.Call) (*approvals.Question, error) {
		a, err := tools.Decode[args](call)
		q := w.question
		q.Detail = a.What
		return &q, err
	})
	return []turn.Tool{tool}
}

func (w *world) ticket(text string) assistanttest.Room {
	return w.Chat.Forum("sysadmin").Post("Job", text)
}

func (w *world) hasRun(want string) {
	w.t.Helper()
	w.WaitIdle()
	synctest.Wait()
	if got := strings.Join(w.ran, " "); got != want {
		w.t.Fatalf("%q ran, not %q", got, want)
	}
}

func (w *world) closed(room assistanttest.Room, outcome string) {
	w.t.Helper()
	if question := room.Hear(outcome); len(question.Buttons) > 0 {
		w.t.Fatalf("%q still has buttons", question.Text)
	}
}

func TestAQuestionWaitsInReviewWithoutAWorkerAndSurvivesACrash(t *testing.T) {
	scenario(t, func(w *world) {
		post := w.ticket("Run reboot")
		question := post.Hear("```sh\nreboot\n```")
		if question.Mention != assistanttest.Owner.ID {
			w.t.Errorf("it mentions %q", question.Mention)
		}
		post.Tagged(chat.Review)
		w.ticket("Hi").Hear("Hello.")
		w.Kill()
		w.Start()
		w.hasRun("")

		question.Press("Approve once")
		post.Hear("launched reboot")
		w.closed(post, "Approved once by Olive.")
		w.Has(question.Press("Approve once"), "decided already")
		post.Say("Run reboot")
		post.Hear("Approval 2.")
		w.hasRun("reboot")
		if n := post.Times("Approval 1."); n != 1 {
			w.t.Errorf("it was asked %d times", n)
		}
	})
}

func TestAnApprovalForTheTicketCoversThatDetailInThatTicket(t *testing.T) {
	scenario(t, func(w *world) {
		post := w.ticket("Run a")
		post.Hear("Approval 1.").Press("Approve for this ticket")
		w.hasRun("a")
		post.Say("Run a")
		w.hasRun("a a")
		post.Say("Run b")
		post.Hear("Approval 2.")
		w.ticket("Run a").Hear("Approval 3.")
		w.hasRun("a a")
	})
}

func TestOutsideATicketThereIsOnlyOnceAndItCanBeTyped(t *testing.T) {
	scenario(t, func(w *world) {
		w.Main.Say("Run a")
		w.Main.Hear("Approval 1.")
		w.Has(w.Main.Command("approve 1 ticket"), "only be approved once")
		w.Has(w.Main.Command("approve 1 forever"), "/approve 1 once")
		w.Has(w.Main.Command("approve one"), "no approval with that number")
		w.hasRun("")
		w.Main.Say("/approve 1")
		w.hasRun("a")
	})
}

func TestADenialReachesTheModelWithItsReason(t *testing.T) {
	scenario(t, func(w *world) {
		post := w.ticket("Run a")
		post.Hear("Approval 1.")
		post.Say("/deny 1 use staging")
		post.Hear(`Olive denied it, saying "use staging"`)
		w.closed(post, "Denied by Olive.")
		w.hasRun("")
	})
}

func TestOnlyThoseWithTheAuthorityDecide(t *testing.T) {
	scenario(t, func(w *world) {
		post := w.Chat.Forum("sysadmin").As(w.member).Post("Job", "Run a")
		if question := post.Hear("Approval 1."); question.Mention != assistanttest.Owner.ID {
			w.t.Errorf("it mentions %q", question.Mention)
		}
		w.Has(post.As(w.member).Command("approve 1"), "only the owner or an admin")
		w.Has(post.As(chat.User{ID: "stranger"}).Command("deny 1"), "not someone I listen to")
		w.hasRun("")
		post.As(w.admin).Command("approve 1")
		w.hasRun("a")

		w.question.OwnerOnly = true
		post.As(w.admin).Say("Run b")
		post.Hear("Approval 2.")
		w.Has(post.As(w.admin).Command("approve 2"), "only the owner can")
		w.hasRun("a")
	})
}

func TestAQuestionFromAPrivateConversationReachesTheOwnerAlone(t *testing.T) {
	scenario(t, func(w *world) {
		dm, owners := w.Chat.DM(w.member), w.Chat.DM(assistanttest.Owner)
		dm.Say("I am job hunting. Run a")
		dm.Hear("I have asked the owner")
		question := owners.Hear("working for mia")
		w.Has(w.Main.As(w.admin).Command("approve 1"), "no approval with that number")
		question.Press("Approve once")
		dm.Hear("launched a")
		w.closed(owners, "Approved once")
		if len(owners.Messages()) != 1 || w.Chat.Times("job hunting") > 0 {
			w.t.Error("the owner was sent more than the question")
		}
	})
}

func TestAMessageIsAnsweredInsteadOfWaitingBehindAQuestion(t *testing.T) {
	for _, mode := range []turn.Mode{turn.Steer, turn.Followup} {
		scenario(t, func(w *world) {
			w.Pace.Mode = mode
			w.Reconfigure()
			post := w.ticket("Run a")
			question := post.Hear("Approval 1.")
			post.Say("What is that for?")
			w.Asked("not approved", "What is that for?")
			w.closed(post, "Withdrawn: someone wrote instead.")
			w.Has(question.Press("Approve once"), "was withdrawn")
			w.hasRun("")
		})
	}
}

func TestCancellingTheTicketWithdrawsItsQuestion(t *testing.T) {
	scenario(t, func(w *world) {
		post := w.ticket("Run a")
		post.Tagged(chat.Review)
		post.Retag(chat.Cancelled)
		w.closed(post, "Withdrawn: the turn has ended.")
		w.Has(post.Command("approve 1"), "was withdrawn")
		w.hasRun("")
		post.Tagged(chat.Cancelled)
	})
}

func TestNothingInADetailIsHiddenOrCut(t *testing.T) {
	scenario(t, func(w *world) {
		w.ticket("Run ls\n```\n**safe** \u202erm\u200b\r\u00a0⟨ 日本").
			Hear("```sh\nls\n``⟨U+0060⟩\n**safe** ⟨U+202E⟩rm⟨U+200B⟩⟨U+000D⟩⟨U+00A0⟩⟨U+27E8⟩ 日本\n```")

		long := strings.Repeat("echo fine; ", 150) + "reboot"
		if file := w.ticket("Run " + long).Hear("read all of `approval-2.sh`").File; file == nil || string(file.Data) != long {
			w.t.Errorf("the attachment is %v", file)
		}
	})
}

func TestADetailThatWouldBeMaskedIsRefused(t *testing.T) {
	scenario(t, func(w *world) {
		w.Secrets.Add("dummy-secret-value")
		w.Script(modeltest.Sequence(modeltest.Use("launch", modeltest.Args{"what": "echo dummy-secret-value"}), modeltest.Say("Oh.")))
		w.ticket("Go").Hear("Oh.")
		w.Asked("looks like a secret")
		if w.hasRun(""); w.Chat.Times("Approval") > 0 {
			w.t.Error("it was asked")
		}
	})
}

func TestADetailThatCannotBeAttachedIsSpelledOutAboveItsButtons(t *testing.T) {
	scenario(t, func(w *world) {
		long := strings.Repeat("echo 日本 <b> *a*; ", 400) + "\n\n\tif true; then  \n" + strings.Repeat("# a remark\n", 300) + "reboot"
		w.Chat.FailNext(assistanttest.Send, assistanttest.Forbidden("no files here"))
		post := w.ticket("Run " + long)
		last := post.Hear("the end of `approval-1.sh`")

		var shown strings.Builder
		for _, m := range post.Replies("```") {
			shown.WriteString(strings.TrimPrefix(strings.Split(m.Text, "```")[1], "\n"))
			if m.File != nil || len(m.Buttons) > 0 && m.ID != last.ID {
				w.t.Errorf("a part has the file %v and the buttons %v", m.File, m.Buttons)
			}
		}
		if got := strings.ReplaceAll(shown.String(), "⟨line goes on⟩\n", ""); got != long+"\n" {
			w.t.Errorf("it shows %q", got)
		}
		w.hasRun("")
		last.Press("Approve once")
		w.hasRun(long)
		w.closed(post, "Approved once by Olive.")
	})
}

func TestAQuestionThatCannotBePostedIsAnsweredInPrivate(t *testing.T) {
	scenario(t, func(w *world) {
		long := strings.Repeat("echo fine; ", 150) + "reboot"
		w.Chat.Fail(func(r assistanttest.Request) (fault assistanttest.Fault) {
			if r.Op == assistanttest.Send && r.To.Thread != "" {
				fault = assistanttest.Forbidden("the bot is muted")
			}
			return fault
		})
		w.ticket("Run " + long)
		dm := w.Chat.DM(assistanttest.Owner)
		dm.Hear("reboot\n```")
		dm.Hear("the end of `approval-1.sh`").Press("Approve once")
		w.hasRun(long)
	})
}
