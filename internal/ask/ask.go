// Package ask holds what every numbered question to a person has in common,
// whether a turn waits for the answer (approvals) or not (consent).
package ask

import (
	"cmp"
	"fmt"
	"strings"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/journal"
)

// inlineLimit keeps a detail within one message, so that the buttons are never under just its end.
const inlineLimit = 1400

// Show adds to a question exactly what is to be decided: in a code block or, if
// it is long, in a file. Format is the block's language and the file's ending.
func Show(out *journal.Output, detail, format string) {
	if detail = markdown.Reveal(detail); len(detail) <= inlineLimit {
		out.Text += "\n```" + format + "\n" + strings.TrimSuffix(detail, "\n") + "\n```"
		return
	}
	out.File = &chat.File{Name: strings.ReplaceAll(out.Key, "/", "-") + "." + cmp.Or(format, "txt"), Data: []byte(detail)}
	out.Text += fmt.Sprintf("\nIt is too long for one message: read all of `%s` before you decide.", out.File.Name)
}

// Command describes a command that answers a question by its number.
func Command(name, help string, more ...chat.Arg) chat.CommandSpec {
	number := chat.Arg{Name: "number", Help: "Its number", Required: true}
	return chat.CommandSpec{Name: name, Help: help, Private: true, Args: append([]chat.Arg{number}, more...)}
}
