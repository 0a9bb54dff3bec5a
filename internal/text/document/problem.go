package document

import (
	"fmt"
	"strings"
)

// Problem is a fault or a warning at one place in a file.
type Problem struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
	Key  string `json:"key,omitempty"` // such as agents.list[2].model
	Text string `json:"text"`          // what is wrong, and the likely fix
	// Inert means that justin makes no use of the key, so it can be removed.
	Inert bool `json:"inert,omitempty"`
}

func (p Problem) String() string {
	at := p.File
	if p.Line > 0 {
		at += fmt.Sprintf(":%d", p.Line)
	}
	if p.Key != "" {
		at += ": " + p.Key
	}
	return at + ": " + p.Text
}

// Error lists all that is wrong with a configuration. No restart can cure it.
type Error struct {
	Problems []Problem
	Warnings []Problem // they are not part of the message
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Fault returns an error of one problem. The line is 0 if it is not known.
func Fault(file string, line int, text string) *Error {
	return &Error{Problems: []Problem{{File: file, Line: line, Text: text}}}
}
