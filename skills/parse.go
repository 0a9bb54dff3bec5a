package skills

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"justin/internal/text/clip"
	"justin/internal/text/document"
)

const (
	maxName        = 64
	maxDescription = 1024
)

// errMetadata is the one fault with which a skill still loads.
var errMetadata = errors.New("metadata is neither YAML nor JSON5, so the skill is loaded without it")

func (e *entry) parse(data []byte) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	front, body, err := splitFrontMatter(strings.TrimSpace(text))
	if err != nil {
		return err
	}
	e.Name, e.Body = front.text("name"), strings.TrimSpace(body)
	e.Description = oneLine(cmp.Or(front.text("description"), firstLine(e.Body)), maxDescription)
	if e.Description == "" && e.Body == "" {
		return errors.New("it is empty; write what the skill is for, and how to do it")
	}
	e.manual = yes(front.text("disable-model-invocation"))
	e.metadata, err = front.metadata()
	e.Always = yes(front.text("always")) || yes(e.metadata.Text("always"))
	return err
}

// frontMatter holds the source of each top-level value. Each is parsed alone,
// because many working skills are not valid YAML as a whole.
type frontMatter map[string]string

func splitFrontMatter(text string) (front frontMatter, body string, err error) {
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(first) != "---" {
		return nil, text, nil
	}
	front = frontMatter{}
	margin := rest[:len(rest)-len(strings.TrimLeft(rest, " "))]
	key, start, at := "", 0, 0
	for line := range strings.Lines(rest) {
		name, _, isKey := strings.Cut(strings.TrimPrefix(line, margin), ":")
		name = strings.TrimRight(name, " ")
		isKey = isKey && name != "" && !strings.ContainsAny(name, " \t{[#\"'")
		isEnd := strings.TrimRight(line, " \t\n") == "---"
		if isKey || isEnd {
			front[key] = rest[start:at]
			key, start = strings.ToLower(name), at+strings.IndexByte(line, ':')+1
		}
		at += len(line)
		if isEnd {
			return front, rest[at:], nil
		}
	}
	return nil, "", errors.New("the front matter does not end; put a line of --- after it")
}

// value returns a key's value as YAML, or nil if it is not YAML.
func (f frontMatter) value(key string) *document.Node {
	var parsed struct{ Value yaml.Node }
	if f[key] == "" || yaml.Unmarshal([]byte("value: "+f[key]), &parsed) != nil {
		return nil
	}
	return (*document.Node)(&parsed.Value)
}

func (f frontMatter) text(key string) string {
	if node := f.value(key); node != nil && node.Kind == yaml.ScalarNode {
		return strings.TrimSpace(node.Value)
	}
	return strings.TrimSpace(f[key])
}

// metadata returns the section that is meant for OpenClaw or its kin, or nil.
func (f frontMatter) metadata() (*document.Node, error) {
	// JSON5 goes first, since YAML would take {always:true} for a key.
	tree, err := document.ParseJSON5(cmp.Or(f.text("metadata"), "null"))
	if err != nil {
		tree = f.value("metadata")
	}
	if err != nil && tree == nil || !tree.IsMapping() && !tree.Empty() {
		return nil, errMetadata
	}
	return cmp.Or(tree.Get("openclaw"), tree.Get("clawdbot"), tree.Get("clawdis"), tree.Get("nanobot")), nil
}

func yes(value string) bool {
	return slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(value))
}

// firstLine returns a body's first line of prose, or else its title.
func firstLine(body string) string {
	title := ""
	for line := range strings.Lines(body) {
		text := strings.TrimSpace(strings.TrimLeft(line, "#"))
		if line[0] != '#' && text != "" {
			return text
		}
		title = cmp.Or(title, text)
	}
	return title
}

func oneLine(text string, limit int) string {
	return clip.Runes(strings.Join(strings.Fields(text), " "), limit)
}
