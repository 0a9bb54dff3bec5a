package skills

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/titanous/json5"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"justin/internal/text/clip"
)

const (
	maxName        = 64
	maxDescription = 1024
)

// errMetadata is the one fault with which a skill still loads.
var errMetadata = errors.New("metadata is neither YAML nor JSON5, so the skill is loaded without it")

// gates say on which machines a skill is of use.
type gates struct {
	OS       words `yaml:"os"`
	Requires struct {
		Bins    words `yaml:"bins"`
		AnyBins words `yaml:"anyBins"`
		Env     words `yaml:"env"`
	} `yaml:"requires"`
}

// words is a list that may be written as its only item.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = strings.Fields(node.Value)
		return nil
	}
	return node.Decode((*[]string)(w))
}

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
	meta, err := front.metadata()
	e.Always, e.gates = yes(front.text("always")) || yes(meta.Always), meta.Gates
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
func (f frontMatter) value(key string) *yaml.Node {
	var document struct{ Value yaml.Node }
	if f[key] == "" || yaml.Unmarshal([]byte("value: "+f[key]), &document) != nil {
		return nil
	}
	return &document.Value
}

func (f frontMatter) text(key string) string {
	if node := f.value(key); node != nil && node.Kind == yaml.ScalarNode {
		return strings.TrimSpace(node.Value)
	}
	return strings.TrimSpace(f[key])
}

type metadata struct {
	Always string `yaml:"always"`
	Gates  gates  `yaml:",inline"`
}

func (f frontMatter) metadata() (metadata, error) {
	node, text := f.value("metadata"), f.text("metadata")
	if text == "" {
		return metadata{}, nil
	}
	// JSON5 goes first, since YAML would take {always:true} for a key.
	var tree map[string]any
	if json5.Unmarshal([]byte(text), &tree) == nil {
		node = new(yaml.Node)
		if node.Encode(tree) != nil {
			return metadata{}, errMetadata
		}
	}
	var products struct{ OpenClaw, Clawdbot, Clawdis, Nanobot *metadata }
	if node == nil || node.Decode(&products) != nil {
		return metadata{}, errMetadata
	}
	return *cmp.Or(products.OpenClaw, products.Clawdbot, products.Clawdis, products.Nanobot, &metadata{}), nil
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
