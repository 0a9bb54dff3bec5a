// Package team lets several people share one assistant.
//
// Each member has an agent of their own for their DMs, with a private
// workspace, and all share the mindsets, the tickets and one memory. It
// guarantees that:
//   - an invitation's code is never stored, logged, shown to a model or posted
//     where others can read it, and can be guessed at only a few times an hour;
//   - a role is checked when a tool runs, against everyone whose words led there;
//   - the owner stays an admin, so there is always one;
//   - a removed member's turns and reminders end, and their files stay theirs.
package team

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/mindsets"
	"justin/scheduler"
	"justin/workspaces"
)

// Settings are the owner's choices. Without an ID there is no team.
type Settings struct {
	ID, Name    string
	DefaultRole journal.Role
	// MemoryChars is how much of the team's memory is in a prompt.
	MemoryChars int
	// MembersOnly leaves even those on an allowlist unheard until they join.
	MembersOnly bool
	// HowToJoin is what a newcomer must send, in markdown, with CODE for the code.
	HowToJoin string
}

// path returns where one of the team's files is in the home.
func (s Settings) path(names ...string) string { return path.Join("team", s.ID, path.Join(names...)) }

// Assistant is what a team needs of the assistant.
type Assistant interface {
	Settings() *assistant.Settings
	Stop(tx *journal.Tx, which assistant.WorkFilter) bool
}

// Team is the people who share an assistant.
type Team struct {
	Assistant Assistant
	Journal   *journal.Journal
	Tracker   *forum.Tracker
	Scheduler *scheduler.Scheduler
	Accounts  func() []accounts.State
	Home      *workspaces.Home
	Settings  func() Settings
}

func (t *Team) exists() bool { return t.Settings().ID != "" }

// Feature returns the team's tools, memory and commands. They come and go with its
// settings, of which next returns those that are being prepared.
func (t *Team) Feature(next func() Settings) assistant.Feature {
	return assistant.Feature{Tools: t.tools, Prompt: t.addMemory, Commands: t.commands(), Run: t.commitLeftovers, Reconcile: t.reconcile,
		Prepare: func(s *assistant.Settings) (func(), error) { return nil, t.Adjust(next(), s) },
		Check:   func(context.Context) []chat.Finding { return t.Check() },
	}
}

// reconcile acts on what the command line may have changed, of which the backup must hear too.
func (t *Team) reconcile() error {
	if !t.exists() {
		return nil
	}
	return t.Journal.Update(func(tx *journal.Tx) {
		t.StopRemoved(tx)
		tx.Announce(journal.Changed, 0)
	})
}

// Adjust turns team mode on in settings that are about to apply, if next has a team.
func (t *Team) Adjust(next Settings, s *assistant.Settings) error {
	if next.ID == "" {
		return nil
	}
	for _, m := range s.Roster.Mindsets {
		if err := t.checkPrivacy(next, m, s.Folders[m.ID]); err != nil {
			return err
		}
	}
	s.Team = intake.Team{
		Hint:        fmt.Sprintf("I work for the team %s. Ask one of its admins for a code, and send me %s.", next.Name, next.HowToJoin),
		MembersOnly: next.MembersOnly,
	}
	pattern, _ := s.Roster.Get(s.Roster.Default)
	s.Member = func(person journal.Person) (mindsets.Mindset, error) { return t.agent(next, pattern, person) }
	return nil
}

// checkPrivacy refuses a shared mindset through which one member could read another's files.
func (t *Team) checkPrivacy(s Settings, m mindsets.Mindset, folders []workspaces.Grant) error {
	if prefix := string(mindsets.MemberAgent("")); strings.HasPrefix(string(m.ID), prefix) {
		return fmt.Errorf("the mindset %s needs another ID: in a team, those that begin with %q are the members' own agents", m.ID, prefix)
	}
	private := path.Join(t.Home.Dir(), s.path("members")) + "/"
	for _, grant := range append([]workspaces.Grant{{Path: m.Workspace.Dir()}}, folders...) {
		if dir := grant.Path + "/"; strings.HasPrefix(dir, private) || strings.HasPrefix(private, dir) {
			return fmt.Errorf("the mindset %s cannot have %s, which holds members' private files: give it another folder", m.ID, grant.Path)
		}
	}
	return nil
}

// rearrange has the services open their forums to the members, and to nobody who has left.
func (t *Team) rearrange() {
	for _, account := range t.Accounts() {
		if arranger, ok := account.Adapter.(chat.Arranger); ok {
			arranger.Rearrange()
		}
	}
}

// Status describes the team in markdown, with nothing that is private to a member.
func (t *Team) Status(tx *journal.Tx) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Team %s\n", t.Settings().Name)
	for _, m := range Members(tx) {
		fmt.Fprintf(&text, "- %s (`%s`), %s", m.Name, m.Handle, RoleOf(m.Person))
		if services := m.services(); len(services) > 0 {
			text.WriteString(", on " + strings.Join(services, ", "))
		}
		text.WriteByte('\n')
	}
	fmt.Fprintf(&text, "\nOpen invitations: %d", openInvitations(tx))
	return text.String()
}

// Check finds the members who cannot reach justin.
func (t *Team) Check() (findings []chat.Finding) {
	if !t.exists() {
		return nil
	}
	subject := "team " + t.Settings().Name
	members, err := journal.View(t.Journal, Members)
	if err != nil {
		return []chat.Finding{{Subject: subject, Problem: err.Error()}}
	}
	if len(members) == 0 || members[0].ID != journal.Owner {
		findings = append(findings, chat.Finding{Subject: subject, Problem: "the owner is not a member yet", Fix: "run `justin team init`"})
	}
	for _, m := range members {
		reachable := slices.ContainsFunc(t.Accounts(), func(st accounts.State) bool {
			return slices.ContainsFunc(m.Identities, func(who journal.Identity) bool { return who.Service == st.Account.Service })
		})
		if m.ID != journal.Owner && !reachable {
			findings = append(findings, chat.Finding{Subject: subject, Problem: m.Name + " has no ID on a service that is set up",
				Fix: fmt.Sprintf("set their service up, or run `justin team identity add %s SERVICE ID`", m.Handle)})
		}
	}
	return chat.OrPassed(findings, subject)
}
