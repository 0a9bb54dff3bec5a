package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"justin/internal/journal"
	"justin/mindsets"
	"justin/workspaces"
)

const (
	defaultSoul = `You are one person's own assistant within a team. Be brief, candid and useful.

This chat and your memory are private to them. Tickets and the team's memory are read by everyone, so put there only what the work needs.

Answer small things yourself. Give real work to the mindset that it fits, in a ticket, and pass on the result.`

	userFile = "USER.md"
	// generated ends the one line of USER.md that is not the member's to keep.
	generated = " (justin keeps this line up to date.)"
)

// agent returns a member's own agent, which has the pattern's tools and skills
// and none of its grants. Unless something has changed, it only looks at the
// times of a few files.
func (t *Team) agent(s Settings, pattern mindsets.Mindset, person journal.Person) (mindsets.Mindset, error) {
	id := mindsets.MemberAgent(person.Handle)
	workspace, err := t.Home.Workspace(string(id), s.path("members", person.Handle))
	if err == nil {
		err = workspace.SeedWith(t.templates(s))
	}
	if err == nil {
		err = introduce(workspace, fmt.Sprintf("You work for %s, whose role in the team %s is %s.", person.Name, s.Name, RoleOf(person)))
	}
	if err != nil {
		return mindsets.Mindset{}, fmt.Errorf("the workspace of %s: %w", id, err)
	}
	return mindsets.Mindset{
		ID: id, Name: person.Name + "'s assistant", Workspace: workspace, Member: person.ID,
		Effort: pattern.Effort, Tools: pattern.Tools, Skills: pattern.Skills,
	}, nil
}

// commitLeftovers has the changes that a crash left in members' workspaces committed,
// without waiting for each of them to write again.
func (t *Team) commitLeftovers(context.Context) error {
	agent := t.Assistant.Settings().Member
	if agent == nil {
		return nil
	}
	members, err := journal.View(t.Journal, Members)
	for _, member := range members {
		if m, err := agent(member.Person); err == nil { // their next turn reports an error
			m.Workspace.SweepSoon()
		}
	}
	return err
}

func (t *Team) templates(s Settings) map[string]string {
	files := map[string]string{}
	for name, fallback := range map[string]string{"SOUL.md": defaultSoul, "AGENTS.md": ""} {
		if text := cmp.Or(t.Home.PromptFile(s.path("templates", name), workspaces.MaxPromptBytes).Text, fallback); text != "" {
			files[name] = text + "\n"
		}
	}
	return files
}

// introduce makes a line the first of USER.md, in the place of the last such line.
func introduce(workspace *workspaces.Workspace, line string) error {
	line = strings.Join(strings.Fields(line), " ") + generated
	file := workspace.PromptFile(userFile)
	// With a problem the text is not the whole file, and the member is told so.
	if slices.Contains(strings.Split(file.Text, "\n"), line) || file.Problem != "" && !strings.Contains(file.Text, generated) {
		return nil
	}
	return workspace.Rewrite(userFile, func(text string) string {
		for old := range strings.SplitSeq(text, "\n") {
			if strings.HasSuffix(strings.TrimSpace(old), generated) {
				return strings.Replace(text, old, line, 1)
			}
		}
		return strings.TrimSpace(line+"\n\n"+text) + "\n"
	})
}
