package uplink

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"justin/internal/chat"
)

// Label is a person's name for a mention: short, and free of any service's markup.
func Label(person chat.User) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.M, unicode.N) || strings.ContainsRune(" -.", r) {
			return r
		}
		return -1
	}, person.Name)
	return cmp.Or(strings.TrimSpace(fmt.Sprintf("%.32s", plain)), "you")
}

// Typed shows buttons as the commands to type, to follow a message's text.
func Typed(buttons []chat.Button) string {
	var text strings.Builder
	for _, b := range buttons {
		fmt.Fprintf(&text, "\n\n%s: /%s", b.Label, b.Command)
	}
	return text.String()
}
