// Package secret keeps credentials out of text that leaves the process: chat,
// prompts, files and logs.
//
// It hides the values that it was given, their common encodings, and tokens
// whose shape gives them away. Text with nothing to hide is returned as it is,
// without allocating.
package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// minLength keeps values such as "true" or "8080" from blanking ordinary text.
const minLength = 8

// A Redactor hides secrets. It is safe for concurrent use. The zero value and
// nil know no values, and still hide tokens by their shape.
type Redactor struct {
	mu    sync.RWMutex
	forms []string
}

// Add makes values known. Those under eight bytes are ignored.
func (r *Redactor) Add(values ...string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	forms := slices.Clone(r.forms)
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= minLength {
			forms = append(forms, encodings(value)...)
		}
	}
	slices.Sort(forms)
	r.forms = slices.Compact(forms)
}

// known returns a slice that is never written to again.
func (r *Redactor) known() []string {
	if r == nil {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.forms
}

// encodings lists the ways in which value turns up in URLs, JSON and headers.
func encodings(value string) []string {
	quoted := strconv.Quote(value)
	forms := []string{value, url.QueryEscape(value), url.PathEscape(value), quoted[1 : len(quoted)-1]}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(value)))
		// Inside longer data, as in basic authentication, the value starts at one
		// of three alignments, and its neighbours change the digits at both ends.
		for lead := range 3 {
			digits := encoding.EncodeToString(append(make([]byte, lead), value...))
			forms = append(forms, digits[(lead*8+5)/6:(lead+len(value))*8/6])
		}
	}
	return forms
}

// Redact returns text with each secret replaced by [Mask].
func (r *Redactor) Redact(text string) string {
	return mask(text, find(text, r.known()))
}

// RedactPartial is Redact for text that is still arriving. It also leaves off
// an ending that may turn out to be the start of a secret.
func (r *Redactor) RedactPartial(text string) string {
	forms := r.known()
	safe := unfinishedShape(text)
	for _, form := range forms {
		safe = min(safe, unfinished(text, form))
	}
	return mask(text[:safe], find(text, forms))
}

// RedactAttr redacts a log's messages and attributes, as [slog.HandlerOptions.ReplaceAttr].
func (r *Redactor) RedactAttr(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); kind != slog.KindString && kind != slog.KindAny {
		return attr
	}
	// Passed on as text, so that the handler cannot print more than was checked.
	format := "%+v"
	if _, ok := attr.Value.Any().([]byte); ok {
		format = "%s"
	}
	return slog.String(attr.Key, r.Redact(fmt.Sprintf(format, attr.Value.Any())))
}

// unfinished returns where text ends in a proper prefix of form, or len(text).
func unfinished(text, form string) int {
	for i := max(0, len(text)-len(form)+1); i < len(text); i++ {
		if text[i] == form[0] && strings.HasPrefix(form, text[i:]) {
			return i
		}
	}
	return len(text)
}

type span struct{ start, end int }

func find(text string, forms []string) []span {
	spans := findShapes(text)
	for _, form := range forms {
		for at := 0; strings.Contains(text[at:], form); {
			at += strings.Index(text[at:], form) + len(form)
			spans = append(spans, span{at - len(form), at})
		}
	}
	return spans
}

// mask hides spans, which may overlap each other and run past the text's end.
func mask(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if done <= s.start && s.start < len(text) {
			out.WriteString(text[done:s.start])
			out.WriteString(Mask)
			done = s.start
		}
		if s.start <= done {
			done = max(done, min(s.end, len(text)))
		}
	}
	out.WriteString(text[done:])
	return out.String()
}
