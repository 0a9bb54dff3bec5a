package assistant

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/consent"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/workspaces"
)

// Mindset returns a configured mindset, or a team member's own agent.
func (a *Assistant) Mindset(tx *journal.Tx, id journal.MindsetID) (mindsets.Mindset, error) {
	s := a.Settings()
	if m, ok := s.Roster.Get(id); ok {
		return m, nil
	}
	if s.Member != nil {
		for _, person := range tx.People() {
			if person.Handle != "" && mindsets.MemberAgent(person.Handle) == id {
				return s.Member(person)
			}
		}
	}
	return mindsets.Mindset{}, fmt.Errorf("there is no mindset %q in justin.yaml: put it back, or `/move` this ticket to one of %s",
		id, s.Roster.Choices())
}

// Viewer returns a mindset's view of the board from a conversation, before it is
// narrowed to whoever asks.
func (a *Assistant) Viewer(m mindsets.Mindset, from journal.Conversation) forum.Viewer {
	s := a.Settings()
	viewer := forum.Viewer{Here: from.ID, Public: s.Member != nil && from.Audience == journal.Everyone,
		Oversees: m.ID == s.Roster.Default, Link: a.Accounts.Link, Zone: s.Zone}
	if m.Separate {
		viewer.Only = m.ID
	} else {
		viewer.Separate = s.Roster.Separate()
	}
	return viewer
}

// Briefing is all that a turn's model is sent before the conversation.
type Briefing struct {
	*tools.Scope
	Prompt mindsets.Prompt
	Tools  []turn.Tool
}

// Scope returns what a turn's tools may reach, and the prompt before features add to it.
func (a *Assistant) Scope(t journal.Turn) (*tools.Scope, mindsets.Prompt, error) {
	s := a.Settings()
	m, err := a.findMindset(t.Conversation.Mindset)
	if err != nil {
		return nil, mindsets.Prompt{}, err
	}
	prompt := s.Roster.Prompt(m)
	return &tools.Scope{
		Journal: a.Journal, Tracker: a.Tracker, Scheduler: a.Scheduler, Roster: s.Roster, Mindset: m, Turn: t,
		Skills: prompt.Skills, Viewer: a.Viewer(m, t.Conversation), Serves: a.Intake.Serves, Folders: s.Folders[m.ID],
	}, prompt, nil
}

// Brief reads a turn's prompt and gathers its tools.
func (a *Assistant) Brief(ctx context.Context, t journal.Turn) (Briefing, error) {
	scope, prompt, err := a.Scope(t)
	if err != nil {
		return Briefing{}, err
	}
	m, offered := scope.Mindset, scope.Core()
	for _, f := range a.features {
		if f.Prompt != nil {
			f.Prompt(m, &prompt)
		}
		if f.Tools != nil {
			for _, tool := range f.Tools(ctx, scope) {
				if i := slices.IndexFunc(offered, func(t turn.Tool) bool { return t.Name == tool.Name }); i >= 0 {
					offered[i] = tool
				} else {
					offered = append(offered, tool)
				}
			}
		}
	}
	offered = slices.DeleteFunc(offered, func(tool turn.Tool) bool {
		return !tool.Gateway && !m.Tools.Allows(catalog.Tool{Name: tool.Name, Capability: tool.Capability})
	})
	for _, tool := range offered {
		if tool.Trusted {
			scope.Trusted = append(scope.Trusted, tool.Name)
		}
	}
	return Briefing{scope, prompt, offered}, nil
}

// findMindset is [Assistant.Mindset] outside a transaction. It opens one only for a member's agent.
func (a *Assistant) findMindset(id journal.MindsetID) (m mindsets.Mindset, refusal error) {
	if m, ok := a.Settings().Roster.Get(id); ok {
		return m, nil
	}
	if err := a.Journal.Read(func(tx *journal.Tx) { m, refusal = a.Mindset(tx, id) }); err != nil {
		return m, err
	}
	return m, refusal
}

func (h host) Plan(ctx context.Context, t journal.Turn) (turn.Plan, error) {
	s := h.Settings()
	consent.ReviewRoles(h.Journal, s.Roster.Mindsets, journal.Turn{}) // a background command can run for days
	briefing, err := h.Brief(ctx, t)
	if err != nil {
		return turn.Plan{}, err
	}
	m := briefing.Mindset
	chosen, err := s.Model(ctx, m.ID, t.Conversation.Model)
	if err != nil {
		return turn.Plan{}, err
	}
	if err := h.warn(m, briefing.Prompt.Problems); err != nil {
		return turn.Plan{}, err
	}
	system := briefing.Prompt.System()
	for i := range system {
		system[i] = h.Secrets.Redact(system[i])
	}
	m.Workspace.SweepSoon()
	plan := turn.Plan{
		Model: chosen, Effort: cmp.Or(t.Conversation.Effort, m.Effort), System: system[:1], Memory: strings.Join(system[1:], ""),
		Tools: briefing.Attribute(briefing.Tools), MaxSteps: s.MaxSteps, Timeout: s.TurnTimeout,
		Expand: func(ctx context.Context, in journal.Input, message model.Message) model.Message {
			return h.expand(ctx, m, in, message)
		},
		Remember: rememberFact(s, m, t), Tidy: func(ctx context.Context) { h.tidy(ctx, t, m, chosen) },
		TrackChanges: func() func() string {
			// A fault of the journal ends the turn at its next commit.
			subject, _ := journal.View(h.Journal, func(tx *journal.Tx) string { return subject(tx, t.Conversation) })
			briefing.Change = workspaces.Change{Author: m.Title(), Subject: subject}
			return briefing.TrackTurn(t.Key("changes"))
		},
		ForgetBaseline: func(tx *journal.Tx) { tools.ForgetBaseline(tx, t.Key("changes")) },
	}
	for _, f := range h.features {
		if f.Plan != nil {
			f.Plan(briefing.Scope, &plan)
		}
	}
	return plan, nil
}

// rememberFact saves to the mindset's daily note, which is searched but enters
// no prompt, since a page or a file may be behind the fact. It returns nil if the
// mindset has no memory, or if others could find there what was said in private.
func rememberFact(s *Settings, m mindsets.Mindset, t journal.Turn) func(string) error {
	audience := t.Conversation.Audience
	own := audience == m.Member || audience == journal.Owner && s.Member == nil
	if !m.Tools.Allows(catalog.Remember) || !own {
		return nil
	}
	return func(fact string) error {
		defer m.Workspace.End(m.Workspace.Begin(), workspaces.Change{Author: m.Title(), Subject: "Notes on a conversation"})
		return m.Workspace.Note(t.At.In(s.Zone), fact)
	}
}

// subject says in a commit's message where a change was made.
func subject(tx *journal.Tx, c journal.Conversation) string {
	switch t := forum.Of(tx, c.ID); {
	case t.Exists():
		return fmt.Sprintf("Ticket %d: %s", t.Number, t.Title)
	case c.Audience != journal.Everyone || c.Name == "":
		return "From a conversation"
	}
	return "From #" + c.Name
}

// warn names each broken file once: to the owner, or to the member whose it is.
func (h host) warn(m mindsets.Mindset, problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	return h.Journal.Update(func(tx *journal.Tx) {
		for _, problem := range problems {
			tx.Warn(cmp.Or(m.Member, journal.Owner), problem)
		}
	})
}
