package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"justin/internal/config"
	"justin/internal/model/modeltest"
	"justin/internal/test/loopback"
)

func askFor(kind, name string) modeltest.Reply {
	return modeltest.Use("request_access", modeltest.Args{"kind": kind, "name": name})
}

func readCall(path string) modeltest.Reply {
	return modeltest.Use("read", modeltest.Args{"path": path})
}

// folderWith returns the real path of a new folder, in which the file "note" has a text.
func folderWith(t *testing.T, text string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "note"), []byte(text), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// ticketFor starts the program, and opens a ticket for the sysadmin.
func (p *program) ticketFor(settings string) (post string) {
	p.write(config.File, settings)
	p.start()
	return p.discord.Post(p.discord.AwaitChannel("sysadmin"), p.owner, "Chore", "Do it")
}

func TestATapGrantsAFolderAtOnceAlsoAfterAKill(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	dir, link := folderWith(t, "the plan"), filepath.Join(t.TempDir(), "link")
	write := modeltest.Use("write", modeltest.Args{"path": dir + "/note", "content": "changed"})
	p := newProgram(t, doing(readCall(dir+"/note"), askFor("read", link), readCall(dir+"/note"), write,
		shellCall("cat "+dir+"/note; echo changed >"+dir+"/note"), askFor("read", dir)))
	p.must(os.Symlink(dir, link))
	post := p.ticketFor(threeMindsets)
	question := p.discord.AwaitMessage(post, "read all that is in this folder, from now on:\n```\n"+dir+"\n```")
	p.kill()
	p.start()
	p.discord.Press(question, p.owner, "Grant").Await("Granted.")

	results := p.finished(post).Results()
	for i, want := range []string{"request_access (kind read)", "Granted, from now on: " + dir + " (read-only)", "the plan",
		"request_access (kind write)", "the plan", "Granted"} {
		wantIn(t, results[i], want)
	}
	if note, _ := os.ReadFile(dir + "/note"); string(note) != "the plan" {
		t.Errorf("a read-only file has become %q", note)
	}
	p.times(1, post, "**Approval")
	wantIn(t, p.do("prompt", "sysadmin"), "Granted: "+dir+" (read-only)")
	if strings.Contains(p.do("prompt", "design-engineer"), dir) {
		t.Error("another mindset has the grant")
	}
}

func TestALinkThatIsSwappedInRedirectsNoGrant(t *testing.T) {
	t.Parallel()
	shown, private, link := folderWith(t, "harmless"), folderWith(t, "private"), filepath.Join(t.TempDir(), "link")
	p := newProgram(t, doing(askFor("write", link), readCall(private+"/note")))
	p.must(os.Symlink(shown, link))
	// What stands in for two granted folders that a command has replaced.
	own := filepath.Join(p.home, "workspaces", "sysadmin")
	p.must(os.MkdirAll(own, 0o700))
	p.must(os.Symlink(private, own+"/out"))
	p.must(os.Symlink(p.home, own+"/home"))
	post := p.ticketFor(strings.Replace(threeMindsets, "id: sysadmin,", "id: sysadmin, grants: {folders: ["+own+"/out], readOnly: ["+own+"/home]},", 1))
	first := p.discord.AwaitMessage(post, shown)
	p.must(os.Remove(link))
	p.must(os.Symlink(private, link))
	p.discord.Press(first, p.owner, "Grant")
	p.discord.AwaitMessage(post, private)
	p.discord.Say(post, p.owner, "/deny 2")

	results := p.finished(post).Results()
	wantIn(t, results[0], "denied")
	wantIn(t, results[1], "outside your workspace")
	if settings := p.read(config.File); strings.Contains(settings, private) || strings.Contains(settings, shown) {
		t.Error(settings)
	}
}

func TestWhatCannotBeGrantedIsNotPutToTheOwner(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	var calls []modeltest.Reply
	refusals := [][3]string{
		{"read", p.home, "holds justin's home"}, {"write", p.home + "/state", "justin's own"}, {"ssh", p.home + "/.env", "justin's own"},
		{"read", "code", "whole path"}, {"read", "~/missing", "no such file"}, {"net", "wiki.lan:80", "give an IP address"},
		{"net", "http://localhost", "not a host"}, {"secret", "A=b", "letters, digits"}, {"root", "x", "choose a kind"},
	}
	for _, r := range refusals {
		calls = append(calls, askFor(r[0], r[1]))
	}
	p.model.Script(doing(calls...))
	post := p.ticketFor(threeMindsets)
	for i, result := range p.finished(post).Results() {
		wantIn(t, result, refusals[i][2])
	}
	p.times(0, post, "**Approval")
}

func TestMainIsGrantedAnAddressByATapOrByTheCommand(t *testing.T) {
	t.Parallel()
	site := http.NewServeMux()
	answerWith(site, "/", `<html><h1>Opening hours</h1></html>`)
	first, second := httptest.NewServer(site), httptest.NewServer(site)
	defer first.Close()
	defer second.Close()
	fetch := func(s *httptest.Server) modeltest.Reply {
		return modeltest.Use("web_fetch", modeltest.Args{"url": s.URL})
	}
	one, two := first.Listener.Addr().String(), second.Listener.Addr().String()
	p := newProgram(t, doing(fetch(first), askFor("net", one), fetch(first), fetch(second), askFor("net", two), fetch(second), askFor("secret", "X")))
	p.write(config.File, threeMindsets)
	p.start()
	d := p.discord
	justin := d.AwaitChannel("justin")
	d.Say(justin, p.owner, "When do they open?")
	d.Press(d.AwaitMessage(justin, "on justin's own machine, from now on:\n```\n"+one), p.owner, "Grant")
	d.AwaitMessage(justin, two)
	p.do("grant", "main", "--net", two)

	results := p.finished(justin).Results()
	wantIn(t, results[0], one+" is not a public address", "request_access (kind net)")
	wantIn(t, results[2], "Opening hours")
	wantIn(t, results[3], two+" is not a public address")
	wantIn(t, results[5], "Opening hours")
	wantIn(t, results[6], "choose a kind")
	if settled := d.AwaitMessage(justin, "Granted."); len(settled.Buttons) > 0 {
		t.Errorf("the question is still open: %+v", settled)
	}
}

func TestASecretIsTypedIntoTheBoardOrATerminalAndWakesItsTicketOnce(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	const other = "dummy-other-value-77"
	p := newProgram(t, doing(askFor("secret", "DEPLOY_TOKEN"), askFor("secret", "OTHER"), shellCall(`echo ${#DEPLOY_TOKEN} ${#OTHER} $DEPLOY_TOKEN`),
		askFor("secret", "ANTHROPIC_API_KEY")))
	post := p.ticketFor(threeMindsets)
	d := p.discord
	question := d.AwaitMessage(post, "justin grant sysadmin --env DEPLOY_TOKEN")
	if len(question.Buttons) != 1 {
		t.Errorf("only Deny should be offered: %+v", question)
	}
	d.Say(post, p.owner, "/approve 1")
	d.AwaitMessage(post, "waits for a value")

	link, _ := p.boardLink(1)
	browser := loopback.Client()
	browser.Jar, _ = cookiejar.New(nil)
	open := func(method, address string, form url.Values) (*url.URL, string) {
		request, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
		p.must(err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := browser.Do(request)
		p.must(err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		p.must(err)
		return response.Request.URL, string(page)
	}
	board, _ := open(http.MethodGet, link, nil)
	_, page := open(http.MethodGet, board.JoinPath("..", regexp.MustCompile(`/threads/\d+`).FindString(question.Text)).String(), nil)
	wantIn(t, page, `type="password" name="value" placeholder="DEPLOY_TOKEN"`, "/secrets/1")
	for _, c := range [][2]string{{" ", "Paste a value"}, {deployToken + "\r\n", ""}, {"again", "no longer asked for"}} {
		_, answer := open(http.MethodPost, board.JoinPath("../secrets/1").String(), url.Values{"value": {c[0]}})
		wantIn(t, answer, c[1])
	}

	d.AwaitMessage(post, "--env OTHER")
	p.stop()
	p.do("grant", "sysadmin", "--env", "OTHER="+other)
	p.start()
	d.Press(d.AwaitMessage(post, "one of justin's own keys"), p.owner, "Deny")
	wantIn(t, p.finished(post).Results()[2], "23 20 [redacted]")
	p.stop()
	p.times(1, post, "Finished.")
	neverShown(p, deployToken)
	if strings.Contains(p.read(config.File), "ANTHROPIC") {
		t.Error("a denied key was granted")
	}
}

func TestASecretIsTypedInABrowser(t *testing.T) {
	t.Parallel()
	p := newProgram(t, doing(askFor("secret", "DEPLOY_TOKEN")))
	b := p.browser()
	post := p.ticketFor(threeMindsets)
	link, _ := p.boardLink(1)
	p.discord.AwaitMessage(post, "DEPLOY_TOKEN")
	b.do(chromedp.Navigate(link))
	b.click(".card .heading a")
	b.see(".secret", "DEPLOY_TOKEN")
	b.enter(".secret input", deployToken)
	b.see("#timeline", "Finished.")
	if p.read(config.EnvFile) != "DEPLOY_TOKEN="+deployToken+"\n" || b.value("document.querySelector('.secret')") != "null" {
		t.Errorf("the field is still there, or .env has %q", p.read(config.EnvFile))
	}
}

func TestNoGrantIsWrittenThatWouldKeepJustinFromStarting(t *testing.T) {
	t.Parallel()
	p := newProgram(t, nil)
	p.write(config.File, threeMindsets)
	p.do("team", "init", "--team-name", "Acme", "--admin-name", "Olive")
	p.must(os.MkdirAll(filepath.Join(p.home, "team"), 0o700))
	before := p.read(config.File)
	printed, _ := p.try("grant", "sysadmin", "--read-only", filepath.Join(p.home, "team"), "--net", "10.0.0.0/33")
	wantIn(t, printed, "members' private files", "not a host or a range")
	if after := p.read(config.File); after != before {
		t.Error(after)
	}
}
