package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"justin/internal/model/modeltest"
)

// onlyOurKey refuses every key but modelKey.
func onlyOurKey(r modeltest.Request) modeltest.Reply {
	if r.Header.Get("Authorization") != "Bearer "+modelKey {
		return modeltest.Fail(http.StatusUnauthorized, "invalid key")
	}
	return modeltest.Say("OK")
}

func TestInitChecksEachValueAndKeepsWhatIsThere(t *testing.T) {
	t.Parallel()
	p := newProgram(t, onlyOurKey)
	token := p.env["DISCORD_BOT_TOKEN"]
	delete(p.env, "DISCORD_BOT_TOKEN")
	delete(p.env, "ANTHROPIC_API_KEY")

	typed := strings.Join([]string{"7", "1", "a-wrong-key-0123456789", modelKey, "a-wrong-token-0123456789", "DISCORD_BOT_TOKEN=" + token, ""}, "\r\n")
	printed := p.begin(typed, "init").exits(t, 0).stdout.String()
	wantIn(t, printed, "from 1 to 5", "FAIL  model anthropic/", "ok    model anthropic/", "FAIL  discord/default token", "Reset Token", "ok    discord/default token")
	stored := p.read(".env")
	if wantIn(t, stored, modelKey, token); strings.Contains(stored+printed, "a-wrong") || strings.Contains(printed, modelKey) || strings.Contains(printed, token) {
		t.Errorf("stored:\n%s\nprinted:\n%s", stored, printed)
	}
	if info, err := os.Stat(filepath.Join(p.home, ".env")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf(".env: %v, %v", info, err)
	}

	p.write("justin.yaml", threeMindsets)
	wantIn(t, p.begin("2\nanother\n", "init").exits(t, 0).stdout.String(), "ok    model", "ok    discord/default token")
	if p.read(".env") != stored || p.read("justin.yaml") != threeMindsets {
		t.Error("a second init changed the settings")
	}
	p.start()
	wantIn(t, p.do("ask", "Hello"), "OK")
}

func TestDoctorNamesEachFailureWithItsFix(t *testing.T) {
	t.Parallel()
	p := newProgram(t, onlyOurKey)
	p.write("justin.yaml", threeMindsets)
	healthy, _ := p.try("doctor")
	wantIn(t, healthy, "ok    configuration", "ok    journal", "ok    model anthropic/", "ok    discord/default token", "ok    bindings", "ok    skills")
	if len(p.discord.Channels()) != len(newProgram(t, nil).discord.Channels()) {
		t.Error("doctor made a channel")
	}

	p.env["ANTHROPIC_API_KEY"] = "a-wrong-key-0123456789"
	p.discord.SetPermissions(0)
	p.write("justin.yaml", threeMindsets+"bindings: [{agentId: sysadmin, match: {channel: slack}}]")
	p.write("skills/broken/SKILL.md", "---\nname: [\n")
	printed := p.begin("", "doctor").exits(t, 1).stdout.String()
	wantIn(t, printed, "FAIL  model anthropic/", "Fix: Check ANTHROPIC_API_KEY", "FAIL  discord/default", "sysadmin is bound to slack", "FAIL  skills", "broken", "checks failed")
	if n := strings.Count(printed, "FAIL  skills"); n != 1 {
		t.Errorf("the broken skill is named %d times", n)
	}
}

func TestAMisspeltChannelLetsNobodyInAndIsNamed(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply { return modeltest.Say("Heard: " + r.Input()) })
	d := p.discord
	payroll, clerk, guest := d.AddChannel("payroll"), d.AddUser("clerk"), d.AddUser("guest")
	p.write("justin.yaml", threeMindsets+fmt.Sprintf(`channels: {discord: {guilds: {%q: {requireMention: false, channels: {
  "*": {users: [%q, %q]}, payrol: {users: [%[2]q]}}}}}}`, d.Guild, clerk.ID, guest.ID))
	const hint = `did you mean "payroll"?`
	wantIn(t, p.begin("", "doctor").exits(t, 1).stdout.String(), "FAIL  discord/default channel payrol", hint)

	p.start()
	wantIn(t, d.AwaitMessage(d.DM(p.owner, d.Bot), hint).Text, "every channel that has no entry of its own")
	d.Say(payroll, guest, "INTRUSION")
	d.Say(payroll, clerk, "The figures")
	d.AwaitMessage(payroll, "Heard: ")
	if len(p.model.Requests("INTRUSION")) > 0 {
		t.Error("the guest was heard")
	}
}

func TestDoctorWorksWithABrokenConfigurationAndJournal(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	p.write("justin.yaml", threeMindsets+"bindings: [{agentId: sysop, match: {channel: discord}}]\nbudgte: {}\n")
	p.write("state/journal.db", strings.Repeat("not a database ", 100))
	wantIn(t, p.begin("", "doctor", "--json").exits(t, 1).stdout.String(), "justin.yaml:7", "justin.yaml:8", "sysadmin", "the journal is damaged", `"failures": 3`)
}

func TestDoctorNamesAHomeThatIsPartlyFilled(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	p.write("justin.yaml", threeMindsets)
	p.write("state/unfinished", "justin import openclaw")
	wantIn(t, p.begin("", "doctor").exits(t, 1).stdout.String(), "FAIL  configuration", "only partly filled", "justin import openclaw")
}

func TestDoctorLooksForABrowserWhereAMindsetCouldUseOne(t *testing.T) {
	t.Parallel()
	p := newProgram(t, onlyOurKey)
	git, err := exec.LookPath("git")
	p.must(err)
	p.env["PATH"] = t.TempDir()
	p.must(os.Symlink(git, filepath.Join(p.env["PATH"], "git")))
	p.write("justin.yaml", threeMindsets+"tools: {deny: [browser]}")
	if printed, _ := p.try("doctor"); !strings.Contains(printed, "ok    bindings") || strings.Contains(printed, " browser") {
		t.Errorf("with no use for a browser:\n%s", printed)
	}
	p.write("justin.yaml", threeMindsets)
	printed, _ := p.try("doctor")
	wantIn(t, printed, "note  browser: the tool is not offered")
	p.must(os.Symlink(git, filepath.Join(p.env["PATH"], "chromium")))
	printed, _ = p.try("doctor")
	wantIn(t, printed, "ok    browser")
}
