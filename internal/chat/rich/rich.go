// Package rich puts into words what a message holds besides plain text: blocks,
// cards, tables, polls, and kinds of content that have yet to be invented.
//
// Services nest these in much the same way, so one walk over decoded JSON reads
// them all. What has no words becomes a note, so that a model can say so.
package rich

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/lazy"
)

// Lines joins the parts that are not empty.
func Lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "\n")
}

// Note names a piece of content, with its words or with the fact that it has none.
func Note(kind, words string) string {
	if words = strings.TrimSpace(words); words == "" {
		return fmt.Sprintf("(%s, which you cannot read)", kind)
	}
	return fmt.Sprintf("(%s %s)", kind, strings.NewReplacer("\r\n", ", ", "\n", ", ").Replace(words))
}

// Forward puts a line above forwarded words, with their author and time where those are known.
func Forward(author string, written time.Time, words string) string {
	line := "forwarded message"
	if author != "" {
		line += " from " + author
	}
	if written.Unix() > 0 {
		line += written.UTC().Format(", written Mon 2 Jan 2006 15:04 MST")
	}
	return Lines("("+line+")", words)
}

// Votes puts its count, if any, after an option of a poll.
func Votes(option string, count int) string {
	if count == 0 {
		return option
	}
	return fmt.Sprintf("%s (votes: %d)", option, count)
}

// Unknown stands for what cannot even be named.
const Unknown = "(content of an unknown kind, which you cannot read)"

// Fill gives a message in which nothing could be read the text that says so.
func Fill(m *chat.Message) {
	if m.Text == "" && m.Quote == "" && m.Files == nil {
		m.Text = Unknown
	}
}

// Others has a note for each object or list among a message's fields, but for those whose names are known, if any.
func Others(fields map[string]any, known *regexp.Regexp) (notes string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		kind := reflect.ValueOf(fields[name]).Kind()
		if (kind == reflect.Map || kind == reflect.Slice) && (known == nil || !known.MatchString(name)) {
			notes = Lines(notes, Note(name, Text(fields[name])))
		}
	}
	return notes
}

// Text returns the words in decoded JSON, or in a library's value that encodes as JSON.
func Text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string, bool:
		return fmt.Sprint(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []any:
		return Lines(each(v)...)
	case map[string]any:
		return node(v)
	}
	var decoded any
	if data, err := json.Marshal(value); err != nil || json.Unmarshal(data, &decoded) != nil {
		return Unknown
	}
	return Text(decoded)
}

func each(items []any) (texts []string) {
	for _, item := range items {
		texts = append(texts, Text(item))
	}
	return texts
}

// shown are the fields that a reader sees, in the order of reading.
const shown = `title question summary name first_name last_name given family organization emoji text content alternative_text alt_text
	expression latitude longitude value description note phone phone_number email address street pobox neighborhood city region postcode country vcard
	blocks elements inlines fields facts items body columns components accessory media file button buttons actions options tasks rows cells
	caption credit user_id`

func node(n map[string]any) string {
	kind, _ := n["type"].(string)
	var parts []string
	for name := range strings.FieldsSeq(shown) {
		if name != "value" || n["text"] == nil && n["blocks"] == nil { // beside those, it is for programs
			parts = append(parts, field(kind, name, n[name]))
		}
	}
	text := withState(n, Lines(parts...))
	if label := Text(n["label"]); label != "" {
		text = strings.TrimSpace(label + " " + text)
	}
	switch url := Text(n["url"]); {
	case n["photo"] != nil || n["video"] != nil || n["audio"] != nil || n["document"] != nil: // a file in a block
		return Lines(Note(cmp.Or(kind, "file"), ""), text)
	case url != "" && text != "" && text != url:
		return "[" + text + "](" + url + ")"
	case text == "" && url == "" && kind != "" && !wordless().MatchString(kind):
		return Note(kind, "")
	default:
		return cmp.Or(text, url)
	}
}

// withState adds what is shown of a node besides its words: a tick, a line through it, votes, a quiz's solution.
func withState(n map[string]any, text string) string {
	style, _ := n["style"].(map[string]any)
	completed, _ := n["completion_date"].(float64)
	votes, _ := n["voter_count"].(float64)
	switch {
	case n["is_checked"] == true || completed > 0:
		return "[x] " + text
	case n["has_checkbox"] == true:
		return "[ ] " + text
	case n["type"] == "strikethrough" || n["strikethrough"] == true || style["strike"] == true:
		return "~~" + text + "~~"
	}
	options, _ := n["options"].([]any)
	correct, _ := n["correct_option_ids"].([]any)
	for i, option := range options {
		if fields, ok := option.(map[string]any); ok && (n["correct_option_id"] == float64(i) || slices.Contains(correct, any(float64(i)))) {
			text = Lines(text, "correct answer: "+Text(fields["text"]))
		}
	}
	return Lines(Votes(text, int(votes)), Text(n["explanation"]))
}

var (
	wordless = lazy.Regexp(`divider|anchor|paragraph|text`) // kinds that lose nothing by being empty
	inline   = lazy.Regexp(`\.(text|summary|caption|credit|inlines)$|^rich_text_(section|quote|preformatted)\.`)
)

// field knows which lists are a table's rows, and which are runs of one line.
func field(kind, name string, value any) string {
	items, isList := value.([]any)
	switch {
	case isList && (name == "rows" || name == "cells"):
		var rows []string
		for _, row := range items {
			cells, _ := row.([]any)
			rows = append(rows, "| "+strings.ReplaceAll(cmp.Or(strings.Join(each(cells), " | "), Text(row)), "\n", " ")+" |")
		}
		return Lines(rows...)
	case isList && inline().MatchString(kind+"."+name):
		return strings.Join(each(items), "")
	}
	return Text(value)
}
