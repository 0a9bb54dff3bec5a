package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"justin/internal/sandbox"
	"justin/internal/test/loopback"
	"justin/internal/turn"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		_ = fakeServer().Run(context.Background(), &sdk.StdioTransport{})
		select {} // like many real servers, it ignores the end of its input
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func addTool(server *sdk.Server, name, description string, answer func(args string) string) {
	server.AddTool(&sdk.Tool{Name: name, Description: description, InputSchema: map[string]any{"type": "object"}},
		func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer(string(request.Params.Arguments))}}}, nil
		})
}

func echo(args string) string { return args }

func fakeServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, &sdk.ServerOptions{PageSize: 2})
	addTool(server, "echo", "", echo)
	addTool(server, "pid", "", func(string) string { return strconv.Itoa(os.Getpid()) })
	addTool(server, "env", "", func(string) string { return strings.Join(os.Environ(), " ") })
	addTool(server, "crash", "", func(string) string { syscall.Exit(9); return "" })
	return server
}

func handlerFor(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

// wrapped runs the fake behind a chatty launcher that adds a line to dir/starts.
func wrapped(dir string) Server {
	return Server{Command: "sh", Args: []string{"-c", `echo >>starts; echo Starting up...; "$0" serve; exit $?`, must(os.Executable())}, Cwd: dir}
}

func starts(dir string) int { return len(must(os.ReadFile(dir + "/starts"))) }

func newPool(t *testing.T, dir string, servers map[string]Server) *Pool {
	pool := New(dir, loopback.Client(), servers)
	t.Cleanup(pool.Close)
	return pool
}

// ready waits for a server however loaded the machine is, and returns its tools.
func ready(t *testing.T, pool *Pool, name string) Toolset {
	t.Helper()
	if _, err := pool.server(name).connection(t.Context()); err != nil {
		t.Fatal(err)
	}
	return pool.Tools(t.Context(), []string{name})
}

func call(t *testing.T, set Toolset, name, args string) (turn.Result, error) {
	prepared, err := set.Prepare(name, args)
	if err != nil {
		return turn.Result{}, err
	}
	return prepared.Run(t.Context(), workspace(t))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("want an error with %q and no secret, got %v", text, err)
	}
}

func TestOneProcessServesAllAndNoneIsLeft(t *testing.T) {
	dir := t.TempDir()
	config := wrapped(dir)
	pool := newPool(t, dir, map[string]Server{"fake": config})
	pid := func() int {
		return must(strconv.Atoi(must(call(t, ready(t, pool, "fake"), "fake__pid", "")).Text))
	}
	var threads sync.WaitGroup
	for range 50 {
		threads.Go(func() { pid() })
	}
	threads.Wait()
	first := pid()

	config.Exclude = []string{"env"}
	pool.Reconfigure(map[string]Server{"fake": config})
	if pid() != first || starts(dir) != 1 || len(ready(t, pool, "fake")) != 3 {
		t.Errorf("after 50 threads and a new filter: %d starts", starts(dir))
	}
	config.Env = map[string]string{"MODE": "new"}
	pool.Reconfigure(map[string]Server{"fake": config})
	second := pid()
	if syscall.Kill(first, 0) == nil || starts(dir) != 2 {
		t.Errorf("after a reload and %d starts the old process may still be there", starts(dir))
	}
	pool.Close()
	for _, pid := range []int{first, second} {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("process %d is still there", pid)
		}
	}
}

func TestRestartListsToolsWithoutStartingTheServer(t *testing.T) {
	dir := t.TempDir()
	servers := map[string]Server{"fake": wrapped(dir)}
	before := ready(t, newPool(t, dir, servers), "fake").Offered()
	set := newPool(t, dir, servers).Tools(t.Context(), []string{"fake", "unknown", "fake"})
	if after := set.Offered(); fmt.Sprint(after) != fmt.Sprint(before) || starts(dir) != 1 {
		t.Errorf("after %d starts got %s, want %s", starts(dir), after, before)
	}
	if got := must(call(t, set, "fake__echo", `{"n":12345678901234567890}`)); got.Text != `{"n":12345678901234567890}` {
		t.Errorf("got %+v", got)
	}
}

func TestServerGetsOnlyItsOwnSecrets(t *testing.T) {
	t.Setenv("DISCORD_BOT_TOKEN", "SECRET")
	config := wrapped(t.TempDir())
	config.Env = map[string]string{"MAIL_KEY": "given"}
	set := ready(t, newPool(t, config.Cwd, map[string]Server{"fake": config}), "fake")
	if env := must(call(t, set, "fake__env", "")).Text; strings.Contains(env, "SECRET") || !strings.Contains(env, "MAIL_KEY=given") {
		t.Errorf("its environment was %s", env)
	}
}

func TestCrashedServerComesBackAndTheCallIsNotRepeated(t *testing.T) {
	dir := t.TempDir()
	set := ready(t, newPool(t, dir, map[string]Server{"fake": wrapped(dir)}), "fake")
	_, err := call(t, set, "fake__crash", "")
	wantError(t, err, "exited with code 9")
	if got := must(call(t, set, "fake__echo", "")); got.Text != "{}" || starts(dir) != 2 {
		t.Errorf("got %+v after %d starts", got, starts(dir))
	}
}

func TestBadServersHoldUpNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	pool := newPool(t, dir, map[string]Server{
		"good":    wrapped(dir),
		"exits":   {Command: "sh", Args: []string{"-c", "echo bad key $KEY >&2; exit 3"}, Env: map[string]string{"KEY": "SECRET-KEY"}},
		"hangs":   {Command: "sleep", Args: []string{"600"}},
		"missing": {Command: "no-such-server"},
	})
	ready(t, pool, "good")
	set := pool.Tools(t.Context(), []string{"hangs", "exits", "good", "missing"})
	if got := must(call(t, set, "good__echo", "")); len(set) != 4 || got.Text != "{}" {
		t.Errorf("got %d tools and %+v", len(set), got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), briefWait)
	defer cancel()
	status := pool.Status(ctx)
	wantError(t, status[0].Err, "exits: it exited with code 3: bad key")
	wantError(t, status[2].Err, "hangs: it does not answer")
	wantError(t, status[3].Err, "no-such-server")
	if want := (Status{Server: "good", Tools: 4}); status[1] != want {
		t.Errorf("got %+v", status[1])
	}
}

// pipes is a network inside a synctest bubble.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

func TestToolsReturnAfterAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var live atomic.Pointer[http.Handler]
		boot := func() {
			fake := fakeServer()
			live.Store(new(handlerFor(fake)))
			t.Cleanup(func() {
				for session := range fake.Sessions() {
					session.Close()
				}
			})
		}
		network, dials := make(pipes), atomic.Int32{}
		host := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*live.Load()).ServeHTTP(w, r) })}
		go func() { _ = host.Serve(network) }()
		defer host.Close()
		client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
			if dials.Add(1); live.Load() == nil {
				return nil, errors.New("connection refused")
			}
			near, far := net.Pipe()
			network <- far
			return near, nil
		}}}
		pool := New(t.TempDir(), client, map[string]Server{"web": {URL: "http://127.0.0.1/mcp?key=SECRET"}})
		defer pool.Close()

		boot()
		set := ready(t, pool, "web")
		boot() // a restart between two calls goes unnoticed
		must(call(t, set, "web__echo", ""))

		live.Store(nil)
		for range 300 {
			began := time.Now()
			_, err := call(t, set, "web__echo", "")
			wantError(t, err, "connection refused")
			if time.Since(began) > 0 {
				t.Fatal("a call waited")
			}
			time.Sleep(time.Second)
		}
		if dials.Load() > 60 {
			t.Errorf("%d dials: it did not back off", dials.Load())
		}
		boot()
		time.Sleep(maxBackoff)
		must(call(t, set, "web__echo", ""))
	})
}

func TestUnansweredCallTimesOut(t *testing.T) {
	server, release := fakeServer(), make(chan struct{})
	addTool(server, "hang", "", func(string) string { <-release; return "" })
	host := httptest.NewServer(handlerFor(server))
	t.Cleanup(host.Close)
	set := ready(t, newPool(t, t.TempDir(), map[string]Server{"web": {URL: host.URL, CallTimeout: 50 * time.Millisecond}}), "web")
	defer close(release)
	_, err := call(t, set, "web__hang", "")
	wantError(t, err, "does not answer; the call may or may not")
}

func TestOlderHTTPTransport(t *testing.T) {
	host := httptest.NewServer(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return fakeServer() }, nil))
	t.Cleanup(host.Close)
	set := ready(t, newPool(t, t.TempDir(), map[string]Server{"old": {URL: host.URL, SSE: true}}), "old")
	wantText(t, must(call(t, set, "old__echo", `{"a":1}`)), `{"a":1}`)
}

func TestHeadersFollowNoRedirect(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other site was called") }))
	defer other.Close()
	moved := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") == "SECRET" {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		}
	}))
	defer moved.Close()
	pool := newPool(t, t.TempDir(), map[string]Server{"web": {URL: moved.URL, Headers: map[string]string{"X-Key": "SECRET"}}})
	wantError(t, pool.Status(t.Context())[0].Err, "redirects to another site")
}

func TestManyToolsAreLoadedOnDemandUnderTheSameRules(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "big"}, nil)
	for i := range 50 {
		addTool(server, fmt.Sprint("tool", i), strings.Repeat("Long description. ", 50), echo)
	}
	host := httptest.NewServer(handlerFor(server))
	t.Cleanup(host.Close)
	rules := Rules{Include: []string{"tool*"}, Exclude: []string{"tool13"}, Approve: []string{"big__tool2?"}}
	set := ready(t, newPool(t, t.TempDir(), map[string]Server{"big": {URL: host.URL, Rules: rules}}), "big")

	if offered := set.Offered(); len(offered) != 1 || len(offered[0].Description) > 1000 || !strings.Contains(offered[0].Description, "big__tool49") {
		t.Errorf("offered %s", offered)
	}
	if got := must(call(t, set, Gateway, `{"tool":"big__tool21"}`)); !strings.Contains(got.Text, "Long description") {
		t.Errorf("got %+v", got)
	}
	for _, arguments := range []string{`{"to":"x","to":"<y>"}`, `"{\"to\":\"<y>\"}"`} {
		if got := must(set.Prepare(Gateway, `{"tool":"big__tool21","arguments":`+arguments+`}`)); !got.NeedsApproval() || string(got.Args) != `{"to":"<y>"}` {
			t.Errorf("%s became %s, approval %t", arguments, got.Args, got.NeedsApproval())
		}
	}
	if must(set.Prepare("big__tool1", "")).NeedsApproval() || must(set.Prepare(Gateway, `{"tool":"big__tool21"}`)).NeedsApproval() {
		t.Error("asked for approval needlessly")
	}
	_, err := set.Prepare(Gateway, `{"tool":"big__tool13","arguments":{}}`)
	wantError(t, err, "no tool")
	_, err = set.Prepare("big__tool1", `[1]`)
	wantError(t, err, "JSON object")
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	long, seen := strings.Repeat("x", 80), map[string]bool{}
	valid := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	for _, pair := range [][2]string{
		{"a", "b.c"}, {"a", "b_c"}, {"a", "b/c"}, {"a__b", "c"}, {"a", "b__c"}, {"a_", "b"}, {"a", "_b"},
		{"a", long + "1"}, {"a", long + "2"}, {"1password", "get"}, {"邮件", "发送"},
	} {
		name := qualify(pair[0], pair[1])
		if !valid.MatchString(name) || seen[name] {
			t.Errorf("%q became %q", pair, name)
		}
		seen[name] = true
	}
}

func TestValidate(t *testing.T) {
	for want, config := range map[string]Server{
		"either":      {},
		"http://":     {URL: "example.com/SECRET"},
		"go with url": {Command: "x", OAuth: true},
		"pattern":     {Command: "x", Rules: Rules{Approve: []string{"send["}}},
	} {
		wantError(t, config.Validate(), want)
	}
}
