package skills_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"justin/skills"
)

func front(lines string) string { return "---\n" + lines + "\n---\nBody" }

func TestSkillsLoadAsPeopleWriteThem(t *testing.T) {
	clean := front("name: café\ndescription: Use it")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	cafe := skills.Skill{Name: "café", Description: "Use it"}
	always := skills.Skill{Name: "folder", Description: "Body", Always: true}
	for text, want := range map[string]skills.Skill{
		clean: cafe, utf16: cafe, "\ufeff" + clean: cafe, "\n" + clean: cafe,
		strings.ReplaceAll(clean, "\n", "\r\n"):                  cafe,
		front("name: 'café' # why\ndescription: >\n  Use\n  it"): cafe,
		front("  name: café\n  description: \"Use it\""):         cafe,

		"Body": {Name: "folder", Description: "Body"},
		front("name: a/b\ndescription: Use when: [x] fails"): {Name: "a-b", Description: "Use when: [x] fails"},
		front("description: " + strings.Repeat("é", 2000)):   {Name: "folder", Description: strings.Repeat("é", 1023) + "…"},
		front("metadata:\n  author: x\n  version: 1"):        {Name: "folder", Description: "Body"},

		front("always: true"):                             always,
		front("metadata:\n  openclaw:\n    always: true"): always,
		front(`metadata: {"clawdbot":{"always":true,"requires":{"bins":["no-such-program"]}}}`): always,
		front(`metadata: '{"nanobot":{"always":true}}'`):                                        always,
		front("metadata:\n  {\n    // why\n    openclaw: {always:true,},\n  }"):                 always,
		front("metadata: {\n\"openclaw\": {\"always\": true}\n}"):                               always,
	} {
		h := newHome(t)
		h.write("skills/folder/SKILL.md", text)
		want.Body, want.Dir = "Body", h.path("skills/folder")
		if set := h.load(); len(set.Problems) > 0 || set.Skills[0] != want {
			t.Errorf("%.200q gave %+.80v, %v", text, set.Skills[0], set.Problems)
		}
	}
}

func TestSkillsThatCannotWorkHereAreNotListed(t *testing.T) {
	for lines, listed := range map[string]bool{
		"metadata: {openclaw: {os: [linux, darwin], requires: {bins: sh, anyBins: [no-such, sh], env: [SET]}}}": true,

		"metadata: {openclaw: {os: [win32], always: true}}":         false,
		"metadata: {openclaw: {requires: {bins: [sh, no-such]}}}":   false,
		"metadata: {openclaw: {requires: {anyBins: [no-1, no-2]}}}": false,
		"metadata: {openclaw: {requires: {env: [UNSET]}}}":          false,
		"disable-model-invocation: true":                            false,
	} {
		h := newHome(t)
		h.user.Variables = []string{"SET"}
		h.write("skills/a/SKILL.md", front(lines))
		if listed {
			h.expect("a=Body")
		} else if set := h.expect(); len(set.Problems) > 0 {
			t.Errorf("%s: %v", lines, set.Problems)
		}
	}
}

func TestABrokenSkillIsNamedAndTheOthersLoad(t *testing.T) {
	for text, cause := range map[string]string{
		"---\nname: b\nBody":         "front matter does not end",
		" \n":                        "empty",
		"caf\xe9":                    "save it as UTF-8",
		strings.Repeat("x", 256_001): "larger than",
		front("name: a"):             "rename one",
	} {
		h := newHome(t)
		h.write("skills/a/SKILL.md", "fine")
		h.write("skills/b/SKILL.md", text)
		got := h.expect("a=fine").Problems
		if len(got) != 1 || got[0].Path != h.path("skills/b/SKILL.md") || !strings.Contains(got[0].Cause, cause) {
			t.Errorf("%.40q: %v", text, got)
		}
	}
}

func TestBrokenMetadataIsNamedButTheSkillLoads(t *testing.T) {
	h := newHome(t)
	h.write("skills/a/SKILL.md", front(`metadata: {"openclaw": {`))
	if got := h.expect("a=Body").Problems; len(got) != 1 {
		t.Errorf("%v", got)
	}
}
