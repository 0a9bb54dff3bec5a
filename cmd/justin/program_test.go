package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"justin/internal/chat/discord/discordtest"
	"justin/internal/cli"
	"justin/internal/daemon"
	"justin/internal/model/modeltest"
	"justin/internal/sandbox"
	"justin/internal/test/loopback"
)

const (
	// hostsVariable makes the test binary be the program, with each named host at a loopback URL.
	hostsVariable = "JUSTIN_TEST_HOSTS"
	modelKey      = "dummy-model-key-0123456789"
	// patience only bounds a test that is going to fail.
	patience = 60 * time.Second
)

// The exit statuses that the manual promises.
const exitBlocked, exitWaiting, exitConfig, exitInterrupted = 2, 3, 78, 130

func TestMain(m *testing.M) {
	sandbox.Main()
	hosts, isProgram := os.LookupEnv(hostsVariable)
	if !isProgram {
		os.Exit(m.Run())
	}
	out := daemon.NewNetwork(loopback.Dial)
	standIns := standIns{next: out.Client.Transport}
	if err := json.Unmarshal([]byte(hosts), &standIns.urls); err != nil {
		panic(err)
	}
	out.Client.Transport = standIns
	os.Exit(cli.Main(version(), out))
}

// standIns sends the requests for some hosts to the test's own servers.
type standIns struct {
	urls map[string]string
	next http.RoundTripper
}

func (s standIns) RoundTrip(r *http.Request) (*http.Response, error) {
	if standIn, err := url.Parse(s.urls[r.URL.Host]); err == nil && standIn.Host != "" {
		r = r.Clone(r.Context())
		r.URL.Scheme, r.URL.Host, r.Host = standIn.Scheme, standIn.Host, standIn.Host
	}
	return s.next.RoundTrip(r)
}

// program is the real program in a home of its own. Discord and Anthropic are
// fakes, and nothing else can be reached but loopback.
type program struct {
	t       testing.TB
	discord *discordtest.Server
	model   *modeltest.Model
	owner   discordtest.User
	home    string
	// env is the program's whole environment, and hosts the stand-ins by host name.
	env   map[string]string
	hosts map[string]string

	daemon *exec.Cmd
	exited chan struct{}
	output output
}

// newProgram returns a program with a bot token, a model key and no home yet.
func newProgram(t testing.TB, script modeltest.Script) *program {
	t.Helper()
	user := t.TempDir()
	p := &program{t: t, discord: discordtest.New(t), model: modeltest.New(script), home: filepath.Join(user, ".justin")}
	p.owner = p.discord.Owner
	modelURL := p.model.Serve(t)
	p.hosts = map[string]string{"discord.com": p.discord.URL, "api.anthropic.com": modelURL, "api.openai.com": modelURL}
	p.env = map[string]string{"PATH": os.Getenv("PATH"), "HOME": user, "TZ": "UTC", "JUSTIN_PORT": "0",
		"DISCORD_BOT_TOKEN": p.discord.Bot.Token, "ANTHROPIC_API_KEY": modelKey}
	// Without a key the program looks for Ollama, and must not find the machine's own.
	noOllama := httptest.NewServer(http.NotFoundHandler())
	p.env["OLLAMA_HOST"] = noOllama.URL
	t.Cleanup(func() {
		p.end()
		noOllama.Close()
		if err := p.model.Refused(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			t.Logf("the program printed:\n%s", p.log())
		}
		// Where a test has killed the program, a git that it started may still be writing.
		p.eventually("the home to be removed", func() bool { return os.RemoveAll(user) == nil })
	})
	return p
}

// threeMindsets is a small justin.yaml with no debounce, to which a test can add keys.
const threeMindsets = `messages: {inbound: {debounceMs: 0}}
agents:
  list:
    - {id: main, bindings: ["channel:justin"]}
    - {id: design-engineer, bindings: ["channel:dev-forum"]}
    - {id: sysadmin, bindings: ["channel:sysadmin-forum"]}
`

// is reports whether a request was made for a mindset.
func is(r modeltest.Request, mindset string) bool { return r.Instructed("You are " + mindset + ",") }

// command prepares one of the program's command lines.
func (p *program) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	p.must(err)
	hosts, err := json.Marshal(p.hosts)
	p.must(err)
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env = filepath.Dir(p.home), []string{hostsVariable + "=" + string(hosts)}
	for name, value := range p.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// try runs a command to its end, and returns all that it printed and its exit code.
func (p *program) try(args ...string) (string, int) {
	p.t.Helper()
	cmd := p.command(args...)
	printed, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		p.must(err)
	}
	return string(printed), cmd.ProcessState.ExitCode()
}

// do runs a command that must succeed, and returns what it printed.
func (p *program) do(args ...string) string {
	p.t.Helper()
	printed, code := p.try(args...)
	if code != 0 {
		p.t.Fatalf("justin %s exited with %d:\n%s", strings.Join(args, " "), code, printed)
	}
	return printed
}

// launch starts the daemon and does not wait.
func (p *program) launch() {
	p.t.Helper()
	daemon, exited := p.command("run"), make(chan struct{})
	daemon.Stdout, daemon.Stderr = &p.output, &p.output
	p.must(daemon.Start())
	p.daemon, p.exited = daemon, exited
	go func() {
		_ = daemon.Wait() // the exit code is read from ProcessState
		close(exited)
	}()
}

// start launches the daemon, and waits until it has caught up with Discord.
func (p *program) start() {
	p.t.Helper()
	const online = "msg=online account=discord/"
	before := strings.Count(p.log(), online)
	p.launch()
	p.eventually("the program to be online", func() bool {
		if !p.running() {
			p.t.Fatalf("the program exited with %d", p.exitCode())
		}
		return strings.Count(p.log(), online) > before
	})
}

func (p *program) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.daemon != nil
	}
}

// exitCode waits for the daemon to end.
func (p *program) exitCode() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatal("the program did not exit")
	}
	return p.daemon.ProcessState.ExitCode()
}

// stop ends the daemon as a service manager would, which must go cleanly.
func (p *program) stop() {
	p.t.Helper()
	p.must(p.daemon.Process.Signal(syscall.SIGTERM))
	if code := p.exitCode(); code != 0 {
		p.t.Fatalf("after SIGTERM the program exited with %d", code)
	}
}

// end leaves no daemon behind, and gives it the time to end its own children.
func (p *program) end() {
	if !p.running() {
		return
	}
	_ = p.daemon.Process.Signal(syscall.SIGTERM) // it may just have ended by itself
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Error("the program did not exit after SIGTERM")
		p.kill()
	}
}

// kill ends the daemon as kill -9 does.
func (p *program) kill() {
	if p.running() {
		_ = p.daemon.Process.Kill() // it may just have ended by itself
		<-p.exited
	}
}

// eventually waits for something that no fake can signal, such as a file.
func (p *program) eventually(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// write creates a file in the home.
func (p *program) write(name, text string) {
	p.t.Helper()
	file := filepath.Join(p.home, name)
	p.must(os.MkdirAll(filepath.Dir(file), 0o700))
	p.must(os.WriteFile(file, []byte(text), 0o600))
}

// read returns a file in the home, or "".
func (p *program) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.home, name))
	return string(text)
}

// git returns what git prints in the home, or "".
func (p *program) git(args ...string) string {
	printed, _ := exec.Command("git", append([]string{"-C", p.home}, args...)...).Output()
	return string(printed)
}

// committed waits for git to print a text. Commits follow a turn in their own
// time, and a stop gives them only a little.
func (p *program) committed(text string, args ...string) {
	p.t.Helper()
	p.eventually("a commit with "+text, func() bool { return strings.Contains(p.git(args...), text) })
}

// reservePort returns a port for the program to listen on, as often as it is
// started. A connection that stays open there keeps the kernel from handing it out.
func (p *program) reservePort() string {
	p.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	defer listener.Close()
	near, err := net.Dial("tcp", listener.Addr().String())
	p.must(err)
	far, err := listener.Accept()
	p.must(err)
	p.t.Cleanup(func() { near.Close(); far.Close() })
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// log returns all that the daemon has printed, over all its starts.
func (p *program) log() string { return p.output.String() }

// times requires the bots to have said a text in n messages of a channel.
func (p *program) times(n int, channel, text string) {
	p.t.Helper()
	if got := len(p.discord.Said(channel, text)); got != n {
		p.t.Fatalf("%q was said %d times, not %d:\n%s", text, got, n, p.discord)
	}
}

func (p *program) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// wantIn requires a text to hold each of the parts.
func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
