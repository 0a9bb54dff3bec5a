package search

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/internal/model"
	"justin/internal/test/cputime"
	"justin/internal/tools"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/skills"
	"justin/workspaces"
)

const ann, bob journal.PersonID = 2, 3

type library struct {
	testing.TB
	index   *Index
	tracker forum.Tracker
	roster  *mindsets.Roster
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newLibrary(t testing.TB) *library {
	home := must(workspaces.Open(t.TempDir(), func(text string) string { return text }))
	return &library{t, &Index{Journal: journaltest.Open(t)},
		forum.Tracker{Settings: func() forum.Settings { return forum.Settings{Tickets: 1, Depth: 1} }},
		&mindsets.Roster{Home: home, Library: &skills.Library{Shared: []string{filepath.Join(home.Dir(), "skills")}}}}
}

func (l *library) do(do func(*journal.Tx)) { journaltest.Do(l, l.index.Journal, do) }

func (l *library) write(name, text string) {
	file := filepath.Join(l.roster.Home.Dir(), name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		l.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		l.Fatal(err)
	}
}

// talk stores a conversation in which a person and the mindset take turns.
func (l *library) talk(mindset journal.MindsetID, audience journal.PersonID, lines ...string) (c journal.Conversation) {
	l.do(func(tx *journal.Tx) {
		c = tx.AddConversation(journal.Conversation{Address: chat.Address{Chat: "room"}, Name: "room", Mindset: mindset, Audience: audience})
		converse(tx, c, lines...)
	})
	return c
}

func converse(tx *journal.Tx, c journal.Conversation, lines ...string) {
	for i, line := range lines {
		m := model.Message{Role: model.Assistant, Text: line}
		if i%2 == 0 {
			m = model.Message{Role: model.User, Text: "[Mon 2 Jan 2030 10:00 UTC, Olive]\n" + line}
		}
		tx.Append(journal.Turn{Conversation: c}, m)
	}
}

func (l *library) ticket(tx *journal.Tx, opener journal.Conversation, mindset journal.MindsetID, title, reply string) forum.Ticket {
	t := must(l.tracker.Open(tx, journal.Turn{Conversation: opener}, forum.Viewer{}, forum.Draft{Mindset: mindset, Title: title, Brief: "See to it."}))
	tx.SetAddress(t.Conversation, chat.Address{Chat: "forum", Thread: chat.ThreadID(fmt.Sprint(t.Number))})
	l.tracker.End(tx, journal.Turn{ID: -1, Conversation: tx.Conversation(t.Conversation)}, journal.Ending{Said: reply})
	return t
}

// ask uses the tool as a mindset would in a conversation.
func (l *library) ask(m mindsets.Mindset, from journal.Conversation, query string) (string, error) {
	dir := ""
	if m.Member != 0 {
		dir = "team/acme/members/" + string(m.ID)
	}
	m.Workspace = must(l.roster.Home.Workspace(string(m.ID), dir))
	scope := &tools.Scope{Roster: l.roster, Mindset: m, Turn: journal.Turn{Conversation: from}, Skills: l.roster.Prompt(m).Skills,
		Viewer: forum.Viewer{Link: func(at chat.Address) string { return fmt.Sprintf("https://chat.test/%s/%s", at.Chat, at.Thread) }}}
	if m.Separate {
		scope.Viewer.Only = m.ID
	}
	result, err := l.index.Tools(l.Context(), scope)[0].Run(l.Context(), turn.Call{Turn: scope.Turn, Args: fmt.Appendf(nil, `{"query":%q}`, query)})
	return result.Text, err
}

func (l *library) finds(from journal.Conversation, query string, parts ...string) string {
	l.Helper()
	found := must(l.ask(mindsets.Mindset{ID: from.Mindset}, from, query))
	for _, part := range parts {
		if !strings.Contains(found, part) {
			l.Errorf("%q: %q is missing from:\n%s", query, part, found)
		}
	}
	return found
}

func TestAQuestionFindsTheTicket(t *testing.T) {
	l := newLibrary(t)
	const question = "how did we fix that port conflict?"
	l.talk("main", 0, "how did we do that?", "That is how we did it.")
	here := l.talk("main", 0, question)
	l.do(func(tx *journal.Tx) {
		l.ticket(tx, here, "sysadmin", "Fix the printer", "Fixed with a new toner.")
		l.ticket(tx, here, "sysadmin", "Grafana does not start", "It had conflicting ports with the blog, so I moved it to 3001.")
		l.ticket(tx, here, "pa", "Calendar conflict", "Moved the dentist.")
		for range 5 {
			l.ticket(tx, here, "pa", "Book a table", "Booked.")
		}
	})
	found := l.finds(here, question, "moved it to 3001")
	if !strings.HasPrefix(found, "Ticket [#2 Grafana does not start](") || !strings.Contains(found, "https://chat.test/forum/2") || strings.Contains(found, "how did we") {
		t.Errorf("want the ticket first with its link, and neither the question nor its filler:\n%s", found)
	}
}

func TestAQuestionAskedBeforeComesWithItsAnswer(t *testing.T) {
	l := newLibrary(t)
	here := l.talk("main", 0, "Which registrar has my domain?", "Porkbun.")
	l.finds(here, "registrar", "Nothing found")
	l.do(func(tx *journal.Tx) { tx.Forget(here.ID) })
	l.finds(here, "registrar", "https://chat.test/room", "Olive]\nWhich registrar", "You answered: Porkbun.")
	l.finds(here, "Olive UTC", "Nothing found")
}

func TestScriptsWithoutSpaces(t *testing.T) {
	l := newLibrary(t)
	here := l.talk("main", 0)
	for name, text := range map[string]string{"zh": "把nginx的端口冲突解决了", "zh2": "门口有一个端午节的猫", "ja": "サーバーの証明書を更新した", "ko": "포트 충돌을 해결했습니다", "fr": "Le café"} {
		l.write("workspaces/main/notes/"+name+".md", text)
	}
	for query, want := range map[string]string{"端口": "zh", "我们是怎么解决端口冲突的？": "zh", "NGINX": "zh", "猫": "zh2", "サーバー": "ja", "更新": "ja", "충돌": "ko", "cafe": "fr"} {
		if found := l.finds(here, query, "notes/"+want+".md"); strings.Count(found, "notes/") != 1 {
			t.Errorf("%q finds too much:\n%s", query, found)
		}
	}
}

func TestAQueryStaysText(t *testing.T) {
	l := newLibrary(t)
	here := l.talk("main", 0)
	l.write("workspaces/main/MEMORY.md", "- The port is 8080, or so")
	for _, query := range []string{`port"`, `body:port`, `NOT port`, `port* AND (`, `NEAR(port x, 2)`, `-port ^x`, `port'; --`, "or", "port \u0301", "port " + strings.Repeat("x y z ", 10_000)} {
		l.finds(here, query, "8080")
	}
	if _, err := l.ask(mindsets.Mindset{ID: "main"}, here, `"*?`); err == nil {
		t.Error("a query with no word is not refused")
	}
}

func TestTheIndexFollowsChanges(t *testing.T) {
	l := newLibrary(t)
	here := l.talk("main", 0)
	const file = "workspaces/main/memory/2030-01-02.md"
	l.write(file, strings.Repeat("- nothing much happened today\n", 5000)+"- the boiler is a Vaillant\n")
	l.finds(here, "boiler", "memory/2030-01-02.md, line 49", "Vaillant")
	l.write(file, "- the heater is a Bosch\n")
	l.finds(here, "boiler", "Nothing found")
	l.finds(here, "heater", "Bosch")
	if err := os.Remove(filepath.Join(l.roster.Home.Dir(), file)); err != nil {
		t.Fatal(err)
	}
	l.finds(here, "heater", "Nothing found")

	var ticket forum.Ticket
	l.do(func(tx *journal.Tx) { ticket = l.ticket(tx, here, "pa", "Travel", "Flying to Oslo.") })
	l.finds(here, "Oslo", "#1 Travel")
	l.do(func(tx *journal.Tx) {
		l.tracker.End(tx, journal.Turn{ID: -1, Conversation: tx.Conversation(ticket.Conversation)}, journal.Ending{Said: "Bergen after all."})
	})
	l.finds(here, "Oslo", "Nothing found")
	l.finds(here, "Bergen", "#1 Travel")
	l.do(func(tx *journal.Tx) {
		if left := journal.Get[int](tx, "SELECT count(*) FROM search_passages"); left != 1 {
			t.Errorf("%d passages are left, not just the ticket's", left)
		}
	})
}

func TestEveryAudienceIsRespected(t *testing.T) {
	l := newLibrary(t)
	for name, mark := range map[string]string{
		"workspaces/USER.md": "user", "team/acme/TEAM_MEMORY.md": "team", "workspaces/main/MEMORY.md": "mainNotes", "workspaces/red/MEMORY.md": "redNotes",
		"team/acme/members/tm-ann/MEMORY.md": "annNotes", "team/acme/members/tm-bob/MEMORY.md": "bobNotes",
	} {
		l.write(name, "zebra <"+mark+">")
	}
	l.write("skills/zoo/SKILL.md", "---\nname: zoo\ndescription: Animals\n---\nzebra <skill>")
	shared := l.talk("main", 0, "zebra <mainChat>")
	l.talk("main", journal.Owner, "zebra <ownerDM>")
	l.talk("main", bob, "zebra <bobDM>")
	l.talk("tm-ann", ann, "zebra <annDM>")
	red := l.talk("red", 0, "zebra <redChat>")
	l.do(func(tx *journal.Tx) {
		l.ticket(tx, shared, "pa", "One", "zebra <ticket>")
		l.ticket(tx, red, "pa", "Two", "zebra <byRed>")
	})
	all := strings.Fields("user team skill mainNotes redNotes annNotes bobNotes mainChat ownerDM bobDM annDM redChat ticket byRed")
	annAgent := mindsets.Mindset{ID: "tm-ann", Member: ann}
	for _, c := range []struct {
		mindset  mindsets.Mindset
		audience journal.PersonID
		sees     string
	}{
		{mindsets.Mindset{ID: "main"}, journal.Everyone, "user team skill mainNotes mainChat ticket byRed"},
		{mindsets.Mindset{ID: "main"}, journal.Owner, "user team skill mainNotes mainChat ownerDM ticket byRed"},
		{mindsets.Mindset{ID: "red", Separate: true}, journal.Everyone, "team redNotes redChat byRed"},
		{annAgent, ann, "team skill annNotes annDM ticket byRed"},
		{annAgent, journal.Everyone, "team skill ticket byRed"},
		{mindsets.Mindset{ID: "tm-bob", Member: bob}, bob, "team skill bobNotes ticket byRed"},
	} {
		found := must(l.ask(c.mindset, l.talk(c.mindset.ID, c.audience), "zebra"))
		var seen []string
		for _, mark := range all {
			if strings.Contains(found, "<"+mark+">") {
				seen = append(seen, mark)
			}
		}
		if got := strings.Join(seen, " "); got != c.sees {
			t.Errorf("%s before audience %d sees %q, not %q", c.mindset.ID, c.audience, got, c.sees)
		}
	}
}

// BenchmarkSearch has four messages in each ticket's thread, and a word of the
// question in half of all tickets.
func BenchmarkSearch(b *testing.B) {
	things := strings.Fields("port certificate backup invoice router calendar deploy printer flight database")
	for _, size := range []int{1000, 10_000} {
		fill := func(b *testing.B) (*library, journal.Conversation) {
			l := newLibrary(b)
			here := l.talk("main", 0)
			l.do(func(tx *journal.Tx) {
				for i := range size {
					thing := things[i%len(things)]
					reply := fmt.Sprintf("I %s the %s on host%d. ", []string{"fixed", "moved"}[i%2], thing, i) + strings.Repeat("It was checked twice and works as it should. ", 6)
					t := l.ticket(tx, journal.Conversation{ID: journal.ConversationID(-i - 1)}, "sysadmin", "Look at the "+thing, reply)
					converse(tx, tx.Conversation(t.Conversation), "Look at the "+thing, "Which one?", "The one at home.", reply)
				}
			})
			return l, here
		}
		b.Run(fmt.Sprint("first/", size), func(b *testing.B) {
			var used time.Duration
			for b.Loop() {
				b.StopTimer()
				l, here := fill(b)
				b.StartTimer()
				before := cputime.Used()
				l.finds(here, "host7", "host7")
				used += cputime.Used() - before
			}
			cputime.Report(b, used)
		})
		for name, query := range map[string]string{"rare": "host7", "question": "how did we fix that port conflict?"} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				l, here := fill(b)
				l.finds(here, query, "Ticket")
				defer cputime.Measure(b)()
				for b.Loop() {
					l.finds(here, query, "Ticket")
				}
			})
		}
	}
}
