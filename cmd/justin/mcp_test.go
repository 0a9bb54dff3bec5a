package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"justin/internal/model/modeltest"
	"justin/internal/test/loopback"
)

// mailServer serves the tools tool_0 and up, and counts the calls to them.
func mailServer(t *testing.T, tools int) (url string, calls *atomic.Int64) {
	server, calls := sdk.NewServer(&sdk.Implementation{Name: "mail"}, nil), new(atomic.Int64)
	for i := range tools {
		server.AddTool(&sdk.Tool{Name: fmt.Sprint("tool_", i), Description: strings.Repeat("Does much with mail. ", 30), InputSchema: map[string]any{"type": "object"}},
			func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				calls.Add(1)
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "ran with " + string(request.Params.Arguments)}}}, nil
			})
	}
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	return web.URL, calls
}

// withServers is a justin.yaml in which main has more keys, and there are MCP servers.
func withServers(main, servers string) string {
	return strings.Replace(threeMindsets, "id: main,", "id: main, "+main+",", 1) + "mcp: {servers: {" + servers + "}}\n"
}

func TestAHundredSkillsAndFiftyToolsStayUnder20KB(t *testing.T) {
	t.Parallel()
	url, _ := mailServer(t, 50)
	p := newProgram(t, doing())
	p.write("justin.yaml", withServers("mcp: [mail]", "mail: {url: "+url+"}"))
	for i := range 100 {
		p.write(fmt.Sprintf("skills/skill-%d/SKILL.md", i), "---\ndescription: Use this for one particular chore that comes up now and then.\n---\n"+strings.Repeat("A long body. ", 300))
	}
	wantIn(t, p.do("mcp", "list"), "mail: 50 tools, for main", "mail__tool_49")
	p.start()
	justin := p.discord.AwaitChannel("justin")
	p.discord.Say(justin, p.owner, "hello")
	request := p.finished(justin)
	wantIn(t, request.Body, "skill-99", "mail__tool_49")
	if t.Logf("the request has %d bytes", len(request.Body)); len(request.Body) > 20_000 || request.Has("A long body") || request.Has("Does much") {
		t.Errorf("the request is too large:\n%s", request.Body)
	}
	wantIn(t, strings.Join(strings.Fields(p.do("prompt", "main", "--sizes")), " "), "tool mcp", "system skill list", "in all")
}

func TestPolicyAndApprovalHoldThroughTheGateway(t *testing.T) {
	t.Parallel()
	url, calls := mailServer(t, 50)
	use := func(tool string) modeltest.Reply {
		return modeltest.Use("mcp", modeltest.Args{"tool": tool, "arguments": `{"to":"kim@example.com"}`})
	}
	p := newProgram(t, doing(use("mail__tool_13"), use("mail__tool_2")))
	p.write("justin.yaml", withServers(`mcp: [mail], tools: {allow: ["mail__*"], deny: [mail__tool_13]}`, "mail: {url: "+url+", approve: [tool_2]}"))
	wantIn(t, p.do("mcp", "list"), "mail__tool_2 (needs approval)")
	p.start()
	d, justin := p.discord, p.discord.AwaitChannel("justin")
	d.Say(justin, p.owner, "Write to Kim")
	question := d.AwaitMessage(justin, `"to": "kim@example.com"`)
	if wantIn(t, question.Text, "mail__tool_2"); calls.Load() != 0 {
		t.Fatal("a tool ran that was denied or not yet approved")
	}
	d.Press(question, p.owner, "Approve once")
	wantIn(t, strings.Join(p.finished(justin).Results(), "\n"), `no tool "mail__tool_13"`, `ran with {"to":"kim@example.com"}`)

	p.model.Script(doing())
	if other := p.finished(d.Post(d.AwaitChannel("dev"), p.owner, "Mail", "Any?")); other.Has("mail__") || calls.Load() != 1 {
		t.Errorf("there were %d calls, and a mindset without the grant was sent:\n%s", calls.Load(), other.Prompt())
	}
}

func TestBrokenServersCostOnlyTheirOwnTools(t *testing.T) {
	t.Parallel()
	url, _ := mailServer(t, 2)
	p := newProgram(t, doing(modeltest.Use("mail__tool_1", modeltest.Args{"to": "kim"})))
	p.write("justin.yaml", withServers(`mcp: ["*"]`, "mail: {url: "+url+`}, quits: {command: "false"}, mute: {command: sleep, args: ["600"]}`))
	p.start()
	justin := p.discord.AwaitChannel("justin")
	p.discord.Say(justin, p.owner, "Write to Kim")
	wantIn(t, p.finished(justin).Results()[0], "ran with")
	status := p.do("status")
	if wantIn(t, status, "MCP server quits", "MCP server mute: it does not answer"); strings.Contains(status, "MCP server mail") {
		t.Errorf("the good server is named too:\n%s", status)
	}
	p.stop()
}

func TestWhatAServersLauncherStartedEndsWithTheProgram(t *testing.T) {
	for name, end := range map[string]func(*program){"stop": (*program).stop, "kill": (*program).kill} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProgram(t, doing())
			// The pipe stays open for as long as the launcher or its child lives.
			p.write("launch.sh", "exec 3>held\nsleep 600 &\necho yes >started\nwait\n")
			pipe := filepath.Join(p.home, "held")
			p.must(syscall.Mkfifo(pipe, 0o600))
			held, err := syscall.Open(pipe, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
			p.must(err)
			defer syscall.Close(held)
			p.write("justin.yaml", withServers("mcp: [slow]", fmt.Sprintf("slow: {command: sh, args: [launch.sh], cwd: %q}", p.home)))
			p.start()
			p.discord.Say(p.discord.AwaitChannel("justin"), p.owner, "hello")
			p.eventually("the server", func() bool { return p.read("started") != "" })
			end(p)
			p.eventually("the server to be gone", func() bool { n, _ := syscall.Read(held, make([]byte, 1)); return n == 0 })
		})
	}
}

func TestAReferenceServerThroughTheProgram(t *testing.T) {
	t.Parallel()
	server, err := exec.LookPath("mcp-server-everything")
	if err != nil {
		t.Skip("mcp-server-everything is not on PATH")
	}
	p := newProgram(t, doing(modeltest.Use("all__echo", modeltest.Args{"message": "hello"})))
	p.write("justin.yaml", withServers("mcp: [all]", "all: {command: "+server+", toolFilter: {include: [echo]}}"))
	wantIn(t, p.do("mcp", "list"), "all__echo")
	p.start()
	justin := p.discord.AwaitChannel("justin")
	p.discord.Say(justin, p.owner, "Echo")
	wantIn(t, p.finished(justin).Results()[0], "Echo: hello")
	p.stop()
}

// signingIn puts an authorization server, which agrees to everything, in front of an MCP server.
func signingIn(t *testing.T, server, token string) string {
	behind, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	answerWith(mux, "/.well-known/oauth-protected-resource/mcp", fmt.Sprintf(`{"resource":"%[1]s/mcp","authorization_servers":[%[1]q]}`, front.URL))
	answerWith(mux, "/.well-known/oauth-authorization-server", fmt.Sprintf(`{"issuer":%[1]q,"authorization_endpoint":"%[1]s/ask",
		"token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/new","code_challenge_methods_supported":["S256"]}`, front.URL))
	answerWith(mux, "/new", `{"client_id":"client","token_endpoint_auth_method":"none"}`)
	answerWith(mux, "/token", fmt.Sprintf(`{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, token))
	mux.HandleFunc("/ask", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=code&state="+r.FormValue("state"), http.StatusFound)
	})
	proxy := httputil.NewSingleHostReverseProxy(behind)
	proxy.Transport = loopback.Client().Transport
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Del("Content-Type"); r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	})
	return front.URL + "/mcp"
}

func TestSigningInGivesARunningJustinTheTools(t *testing.T) {
	t.Parallel()
	const token = "dummy-access-token-4242"
	server, _ := mailServer(t, 2)
	p := newProgram(t, doing())
	p.write("justin.yaml", withServers("mcp: [mail]", "mail: {auth: oauth, url: "+signingIn(t, server, token)+"}"))
	printed, _ := p.try("doctor")
	wantIn(t, printed, "MCP server mail", "justin mcp login mail")
	p.start()

	var said output
	login := p.command("mcp", "login", "mail")
	login.Stdout, login.Stderr = &said, &said
	p.must(login.Start())
	defer func() { _ = login.Process.Kill() }() // only a failed test leaves it running
	address := regexp.MustCompile(`(http\S+)\n`)
	p.eventually("the address to open", func() bool { return address.MatchString(said.String()) })
	page, err := loopback.Client().Get(address.FindStringSubmatch(said.String())[1])
	p.must(err)
	p.must(page.Body.Close())
	p.must(login.Wait())
	wantIn(t, said.String(), "Signed in to mail.")

	p.model.Script(doing(modeltest.Use("mail__tool_1", modeltest.Args{"to": "kim"})))
	justin := p.discord.AwaitChannel("justin")
	p.discord.Say(justin, p.owner, "Write to Kim")
	wantIn(t, p.finished(justin).Results()[0], "ran with")
	if printed, _ = p.try("doctor"); !strings.Contains(printed, "MCP server mail") || strings.Contains(printed, "mcp login") {
		t.Errorf("doctor says:\n%s", printed)
	}
	p.stop()
	neverShown(p, token)
}
