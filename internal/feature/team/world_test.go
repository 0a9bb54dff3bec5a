package team_test

import (
	"encoding/json"
	"regexp"
	"testing"
	"testing/synctest"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/feature/team"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

type args = modeltest.Args

// world is the team Acme, which has only its owner to begin with.
type world struct {
	*assistanttest.World
	t        *testing.T
	team     *team.Team
	settings team.Settings
	owner    assistanttest.Room // their DM
}

// scenario plays in a bubble, where waiting is free.
func scenario(t *testing.T, play func(*world), prepare ...func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{World: assistanttest.New(t, obey), t: t, settings: team.Settings{
			ID: "acme", Name: "Acme", DefaultRole: journal.RoleMember, MemoryChars: 1000, MembersOnly: true, HowToJoin: "`/team join CODE`"}}
		w.Features = func(a *assistant.Assistant) []assistant.Feature {
			w.team = &team.Team{Assistant: a, Journal: a.Journal, Tracker: a.Tracker, Scheduler: a.Scheduler, Accounts: a.Accounts.States,
				Home: w.Home, Settings: func() team.Settings { return w.settings }}
			return []assistant.Feature{w.team.Feature(w.team.Settings)}
		}
		for _, change := range prepare {
			change(w)
		}
		w.Start()
		w.must(w.Journal.Write(func(tx *journal.Tx) error {
			_, err := w.team.Found(tx, "")
			return err
		}))
		w.owner = w.Chat.DM(assistanttest.Owner)
		play(w)
	})
}

// order is a line that has the scripted model call a tool.
func order(tool string, with args) string {
	text, _ := json.Marshal(with)
	return "use " + tool + " " + string(text)
}

// obey carries out the last order in its input, and answers with the result.
func obey(r modeltest.Request) modeltest.Reply {
	if results := r.Results(); len(results) > 0 {
		return modeltest.Say("Result: " + results[0])
	}
	orders := regexp.MustCompile(`use (\w+) (\{.*\})`).FindAllStringSubmatch(r.Input(), -1)
	var with args
	if len(orders) == 0 || json.Unmarshal([]byte(orders[len(orders)-1][2]), &with) != nil {
		return modeltest.Say("Noted.")
	}
	return modeltest.Use(orders[len(orders)-1][1], with)
}

// say writes in a room, and returns all that the assistant then says there.
func (w *world) say(room assistanttest.Room, text string) (answer string) {
	w.t.Helper()
	before := len(room.Replies(""))
	room.Say(text)
	w.WaitIdle()
	for _, reply := range room.Replies("")[before:] {
		answer += reply.Text + "\n"
	}
	return answer
}

func (w *world) use(room assistanttest.Room, tool string, with args) string {
	w.t.Helper()
	return w.say(room, order(tool, with))
}

func (w *world) codeIn(text string) string {
	w.t.Helper()
	found := regexp.MustCompile(`/team join ([A-Z2-9]{6})\b`).FindStringSubmatch(text)
	if found == nil {
		w.t.Fatalf("there is no code in %q", text)
	}
	return found[1]
}

func (w *world) invite(role string) string {
	w.t.Helper()
	return w.codeIn(w.Main.Command("team invite " + role))
}

// join makes a member, and returns them with their DM.
func (w *world) join(name, role string) (chat.User, assistanttest.Room) {
	w.t.Helper()
	user := assistanttest.User(name)
	dm := w.Chat.DM(user)
	w.Has(w.say(dm, "/team join "+w.invite(role)), "Welcome to Acme, "+name)
	return user, dm
}

// prompt returns all that the model is sent when someone writes in a room.
func (w *world) prompt(room assistanttest.Room) string {
	w.t.Helper()
	before := len(w.Model.Requests())
	w.say(room, "Hello")
	for _, r := range w.Model.Requests()[before:] {
		if len(r.Tools) > 0 { // and so not one for another conversation's notes
			return r.Prompt()
		}
	}
	w.t.Fatalf("nobody was heard in %s", room)
	return ""
}

func (w *world) status() string { return w.Main.Command("team status") }

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
