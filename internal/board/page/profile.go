package page

import (
	"slices"

	"justin/internal/feature/grants"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/scheduler"
	"justin/skills"
)

// Editable are the files of a workspace that can be edited on the board.
var Editable = []string{"SOUL.md", "MEMORY.md"}

// Profile is one mindset's page.
type Profile struct {
	Mindset
	Role     string
	Model    model.Ref
	Effort   model.Effort
	Grants   grants.Set
	Skills   []skills.Skill
	Commands []scheduler.Reminder // its watches and kept commands
	// File is open with its Text, and can be saved if it has a Version.
	File, Text, Version string
	History             Memory
}

// Profile adds what the journal knows of a mindset to what its files say.
func (f *Frame) Profile(tx *journal.Tx, p Profile) Profile {
	p.Mindset = f.mindset(p.History.Only)
	f.Title = p.Name
	p.Commands = slices.DeleteFunc(scheduler.Commands(tx), func(r scheduler.Reminder) bool {
		return r.Task.Mindset != p.ID || r.Key == "" && !mayRead(tx, tx.Conversation(r.Conversation))
	})
	return p
}
