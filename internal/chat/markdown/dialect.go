// Package markdown turns a model's markdown into what a chat service or a
// browser shows.
//
// Text is cut into pieces that are each whole markdown, and every piece is
// parsed and rendered alone. So a message never depends on its neighbours, and
// time grows with the length of the text whatever is in it.
package markdown

import (
	"net/url"
	"strings"
	"unicode/utf16"
)

// A Dialect is a chat service's way of formatting and measuring a message.
type Dialect int

// Discord's limit counts code points, and the others' UTF-16 units. All count
// markup too.
const (
	Discord  Dialect = iota // markdown; mentions are kept, so send with allowed_mentions
	Telegram                // HTML, for parse_mode HTML
	Slack                   // mrkdwn, in which no text can be a mention
	Teams                   // markdown, with no HTML and no images
	Plain                   // no markup
)

// fit returns the length in bytes of the most of text that is within limit.
func (d Dialect) fit(text string, limit int) int {
	for i, r := range text {
		width := utf16.RuneLen(r)
		if d == Discord {
			width = 1
		}
		if limit -= width; limit < 0 {
			return i
		}
	}
	return len(text)
}

// keepsSource reports whether the service reads markdown itself.
func (d Dialect) keepsSource() bool { return d == Discord || d == Teams }

func (d Dialect) escape(text string) string {
	switch d {
	case Telegram, Slack:
		text = strings.ReplaceAll(text, "&", "&amp;")
		text = strings.ReplaceAll(text, ">", "&gt;")
		return strings.ReplaceAll(text, "<", "&lt;")
	case Teams: // it would load an image, whether in HTML or in markdown
		text = strings.ReplaceAll(text, "![", "!\u200b[")
		return strings.ReplaceAll(text, "<", "&lt;")
	default:
		return text
	}
}

// A style is inline formatting, by its HTML tag and its mrkdwn sign.
type style struct{ tag, sign string }

var (
	bold   = style{"b", "*"}
	italic = style{"i", "_"}
	struck = style{"s", "~"}
	mono   = style{"code", "`"}
)

// styled and the methods below it take text that is already escaped.
func (d Dialect) styled(s style, text string) string {
	switch {
	case text == "":
		return ""
	case d == Telegram:
		return "<" + s.tag + ">" + text + "</" + s.tag + ">"
	case d == Slack:
		return s.sign + text + s.sign
	case s == struck: // bare, it would say the opposite
		return "~" + text + "~"
	default:
		return text
	}
}

func (d Dialect) quote(text string, nested bool) string {
	switch {
	case text == "" || d == Telegram && nested: // Telegram refuses a quote in a quote
		return text
	case d == Telegram:
		return "<blockquote>" + text + "</blockquote>"
	default:
		return "> " + indent(text, "> ")
	}
}

func (d Dialect) link(label, target string) string {
	address := d.escape(target)
	switch {
	case label == "":
		return address
	case label == address || target == "":
		return label
	case d == Telegram && safeLink(target):
		return `<a href="` + strings.ReplaceAll(address, `"`, "&quot;") + `">` + label + "</a>"
	case d == Slack && safeLink(target) && !strings.ContainsAny(label, "<\n"):
		return "<" + strings.ReplaceAll(address, "|", "%7C") + "|" + label + ">"
	default:
		return label + " (" + address + ")"
	}
}

// codeBlock takes code as it was written.
func (d Dialect) codeBlock(language, code string) string {
	code = strings.TrimRight(code, "\n")
	switch {
	case strings.TrimSpace(code) == "":
		return ""
	case d == Plain:
		return code
	case d == Telegram && language != "":
		return `<pre><code class="language-` + language + `">` + d.escape(code) + "</code></pre>"
	case d == Telegram:
		return "<pre>" + d.escape(code) + "</pre>"
	case d == Slack:
		code = d.escape(code)
	}
	return ticks + "\n" + defuse(code) + "\n" + ticks
}

const (
	ticks = "```"
	rule  = "──────────"
)

// defuse keeps backticks from being read as a fence. Chat services know only
// one length of fence, and see it in the middle of a line too.
func defuse(text string) string { return strings.ReplaceAll(text, ticks, "`\u200b``\u200b") }

// indent puts prefix before every line but the first.
func indent(text, prefix string) string { return strings.ReplaceAll(text, "\n", "\n"+prefix) }

func checkbox(checked bool) string {
	if checked {
		return "☑"
	}
	return "☐"
}

func safeLink(target string) bool {
	u, err := url.Parse(target)
	return err == nil && ((u.Scheme == "http" || u.Scheme == "https") && u.Host != "" || u.Scheme == "mailto")
}
