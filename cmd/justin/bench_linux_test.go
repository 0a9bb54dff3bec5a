package main

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/test/cputime"
	"justin/internal/test/loopback"
)

// benchSettings lift the one limit that a benchmark would reach.
const benchSettings = "budget: {dailyUsd: 1000000}\n" + threeMindsets

// bench is the program under measurement. Since the fakes take their share of the
// wall time, each benchmark also reports the CPU time of justin's own processes.
type bench struct {
	*program
	b     *testing.B
	ended time.Duration // the CPU time of the processes that are over
	asked int
}

// newBench has a model that first makes the given tool calls, and then repeats
// the question's number. It keeps no record, which would soon be gigabytes.
func newBench(b *testing.B, p *program, calls ...modeltest.Reply) *bench {
	return newScriptedBench(b, p, func(r modeltest.Request) modeltest.Reply {
		return r.Step(append(slices.Clip(calls), answer(r))...)
	})
}

func newScriptedBench(b *testing.B, p *program, script modeltest.Script) *bench {
	forgetful := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { modeltest.New(script).ServeHTTP(w, r) }))
	b.Cleanup(func() {
		p.kill()
		forgetful.Close()
	})
	p.hosts["api.anthropic.com"] = forgetful.URL
	if p.read("justin.yaml") == "" {
		p.write("justin.yaml", benchSettings)
	}
	return &bench{program: p, b: b}
}

func answer(r modeltest.Request) modeltest.Reply {
	number, _ := after(r, "Question ")
	return modeltest.Say("Answer " + number)
}

// question returns a new question, and what its answer holds.
func (p *bench) question() (question, answer string) {
	p.asked++
	return fmt.Sprintf("Question %dx", p.asked), fmt.Sprintf("Answer %dx", p.asked)
}

// cpu is the time that justin has had so far, without that of git and other commands.
func (p *bench) cpu() time.Duration {
	if !p.running() {
		return p.ended
	}
	var used unix.Timespec
	p.must(unix.ClockGettime(int32(^p.daemon.Process.Pid<<3|2), &used)) // as clock_getcpuclockid(3) numbers it
	return p.ended + time.Duration(used.Nano())
}

func (p *bench) kill() {
	p.ended = p.cpu()
	p.program.kill()
}

// run is [program.do] for a command whose time counts.
func (p *bench) run(args ...string) string {
	done := p.begin("", args...).exits(p.t, 0)
	p.ended += done.ProcessState.UserTime() + done.ProcessState.SystemTime()
	return done.stdout.String()
}

// measure is the loop of a benchmark, which may be below the one that set the program up.
func (p *bench) measure(b *testing.B, op func()) {
	p.t = b
	defer func() { p.t = p.b }()
	time.Sleep(time.Second) // for the start's commit to end, and the services' rate limits to refill
	before := p.cpu()
	for b.Loop() {
		op()
	}
	cputime.Report(b, p.cpu()-before)
}

// change writes to the journal directly, which is quicker than thousands of turns.
func (p *bench) change(do func(*journal.Tx)) {
	j, err := journal.Open(filepath.Join(p.home, "state"))
	p.must(err)
	p.must(j.Update(do))
	p.must(j.Close())
}

func (p *bench) onDiscord(channel string) {
	question, answer := p.question()
	p.discord.Say(channel, p.owner, question)
	p.discord.AwaitMessage(channel, answer)
}

func (p *bench) onCommandLine() {
	question, answer := p.question()
	wantIn(p.t, p.run("ask", "--thread", "bench", question), answer)
}

// tab is a page of the board, as the browser's script uses it.
type tab struct {
	*bench
	client              *http.Client
	origin, root, token string
	page                string
}

// openBoard opens Main's own chat on the board.
func (p *bench) openBoard() *tab {
	link, origin := p.boardLink(strings.Count(p.log(), "the board is up"))
	t := &tab{bench: p, client: &http.Client{Transport: &http.Transport{DialContext: loopback.Dial}}, origin: origin}
	_, t.token, _ = strings.Cut(link, "token=")
	landed := t.send(http.MethodGet, link, "", nil)
	p.must(landed.Body.Close())
	t.root = origin + "/" + strings.Split(landed.Request.URL.Path, "/")[1]
	p.change(func(tx *journal.Tx) {
		t.page = t.root + "/threads/" + journal.Get[string](tx, "SELECT id FROM conversations WHERE service = 'board' AND chat = 'main'")
	})
	return t
}

func (t *tab) send(method, link, contentType string, body io.Reader) *http.Response {
	request, err := http.NewRequestWithContext(t.t.Context(), method, link, body)
	t.must(err)
	request.Header.Set("Authorization", "Bearer "+t.token)
	request.Header.Set("Content-Type", contentType)
	response, err := t.client.Do(request)
	t.must(err)
	if response.StatusCode >= http.StatusBadRequest {
		t.t.Fatalf("%s %s: %s", method, link, response.Status)
	}
	return response
}

func (t *tab) get(link string) string {
	response := t.send(http.MethodGet, link, "", nil)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	t.must(err)
	return string(page)
}

// ask writes a message, and loads the page again after each event until the answer is on it.
func (t *tab) ask() { t.askUntil(func() string { return t.get(t.page) }) }

func (t *tab) askUntil(look func() string) {
	events := t.send(http.MethodGet, t.root+"/events", "", nil)
	defer events.Body.Close()
	question, answer := t.question()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	t.must(form.WriteField("text", question))
	t.must(form.Close())
	t.must(t.send(http.MethodPost, t.page+"/messages", form.FormDataContentType(), &body).Body.Close())
	for news := make([]byte, 4096); ; {
		_, err := events.Body.Read(news)
		if t.must(err); strings.Contains(look(), answer) {
			return
		}
	}
}

func (t *tab) command(line string) {
	form := strings.NewReader(url.Values{"line": {line}}.Encode())
	t.must(t.send(http.MethodPost, t.page+"/commands", "application/x-www-form-urlencoded", form).Body.Close())
}
