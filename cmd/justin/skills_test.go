package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"justin/internal/model/modeltest"
)

// skillSource makes a git repository of skills, and returns its address.
func skillSource(p *program, files map[string]string) string {
	dir := p.t.TempDir()
	for name, text := range files {
		p.must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		p.must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	p.must(os.Symlink(filepath.Join(p.home, ".env"), filepath.Join(dir, "greet", "link")))
	git := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=t -c user.email=t@localhost commit -qm skills")
	git.Dir = dir
	p.must(git.Run())
	return "file://" + dir
}

func TestAnAddedSkillIsListedCalledAndRun(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	long := strings.Repeat("Greets. ", 60) + "Use when asked."
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		_, dir, called := strings.Cut(r.Input(), "relative paths start in ")
		switch results := r.Results(); {
		case len(results) > 0:
			return modeltest.Say("[[reply_to_current]] It said " + results[0] + "\nMEDIA:./said.txt\nMEDIA: ../../.env")
		case called:
			return modeltest.Use("exec", modeltest.Args{"command": dir + "/scripts/greet.sh | tee said.txt"})
		}
		return modeltest.Say("Whole description: " + map[bool]string{true: "yes"}[r.Instructed(long)])
	})
	p.write("justin.yaml", threeMindsets)
	p.write(".env", "GREETING_KEY=made-up-0123456789\n")
	p.write("state/homes/sysadmin/.local/bin/own-program", "")
	p.must(os.Chmod(filepath.Join(p.home, "state/homes/sysadmin/.local/bin/own-program"), 0o700))
	p.do("grant", "sysadmin", "--env", "GREETING_KEY")
	source := skillSource(p, map[string]string{
		"greet/SKILL.md":         "---\ndisable-model-invocation: true\n---\nRun scripts/greet.sh.",
		"greet/scripts/greet.sh": "#!/bin/sh\necho hello-$((6*7))\n",
		"long/SKILL.md":          "---\ndescription: " + long + "\n---\nx",
		"tool/SKILL.md":          "---\nmetadata: {openclaw: {requires: {bins: [own-program]}}}\n---\nx",
		"keyed/SKILL.md":         "---\nmetadata: {openclaw: {requires: {env: {GREETING_KEY: a key}}}}\n---\nx",
	})
	has := func(text string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Fatalf("%q is missing from:\n%s", part, text)
			}
		}
	}

	unasked, _ := p.try("skills", "add", source)
	has(unasked, "scripts/greet.sh", "nothing was added")
	has(p.do("skills", "add", source, "--yes"), "Added and committed")
	has(p.do("history"), "Run scripts/greet.sh")
	if link, err := os.Lstat(filepath.Join(p.home, "skills/greet/link")); err == nil && !link.Mode().IsRegular() {
		t.Error("a link was installed")
	}
	again, _ := p.try("skills", "add", source, "greet", "--yes")
	has(again, "remove it first")
	has(p.do("skills", "list", "sysadmin"), "tool: loads", "keyed: loads", "greet: only when called")
	has(p.do("skills", "list", "design-engineer"), "tool: left out, as it needs own-program", "keyed: left out, as it needs GREETING_KEY granted")

	p.start()
	has(p.do("ask", "hello"), "Whole description: yes")
	has(p.do("ask", "-m", "sysadmin", "/skills"), "tool: loads")
	for _, call := range []string{"/greet the team", "/skill greet the team"} {
		answer := p.do("ask", "-m", "sysadmin", call)
		has(answer, "It said hello-42", "said.txt is attached", "Not attached")
		if strings.Contains(answer, "[[") || strings.Contains(answer, "MEDIA:") {
			t.Errorf("a directive was posted: %s", answer)
		}
	}
}
