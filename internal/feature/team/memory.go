package team

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"justin/mindsets"
	"justin/workspaces"
)

const memoryFile = "TEAM_MEMORY.md"

var categories = []string{"decision", "convention", "project", "general"}

// addMemory puts the team's memory in a prompt, before the mindset's own.
func (t *Team) addMemory(_ mindsets.Mindset, prompt *mindsets.Prompt) {
	s := t.Settings()
	if s.ID == "" {
		return
	}
	// The limit is in characters, so take enough bytes for any script.
	file := t.Home.PromptFile(s.path(memoryFile), utf8.UTFMax*s.MemoryChars+workspaces.MaxPromptBytes)
	if file.Text != "" {
		section := mindsets.Section{Name: memoryFile, Text: "# " + memoryFile + "\n" + newest(file.Text, s.MemoryChars)}
		prompt.Memory = slices.Insert(prompt.Memory, 0, section)
	}
}

// newest keeps the last whole lines that fit a limit, or else the start of the very last.
func newest(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	_, kept, fits := strings.Cut(string(runes[len(runes)-limit-1:]), "\n")
	if !fits {
		kept = text[strings.LastIndexByte(text, '\n')+1:]
	}
	return fmt.Sprintf("[Only the newest entries. `search` has the rest.]\n%.*s", limit, kept)
}

// entry writes a fact on one line, so that it cannot pass for a second entry by
// someone else. Without a fact there is no entry.
func entry(category string, day time.Time, author, fact string) (string, error) {
	if !slices.Contains(categories, category) {
		return "", fmt.Errorf("%q is not a category: use %s", category, strings.Join(categories, ", "))
	}
	fact = strings.Join(strings.Fields(fact), " ")
	if fact == "" {
		return "", nil
	}
	return fmt.Sprintf("[%s] %s, %s: %s", category, day.Format(time.DateOnly), author, fact), nil
}
