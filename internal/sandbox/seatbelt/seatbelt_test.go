package seatbelt

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"justin/internal/sandbox/network"
	"justin/internal/test/prereq"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func granting(t *testing.T, entries ...string) Policy {
	return Policy{Network: must(network.Parse(entries...)).Resolve(t.Context()), Denied: io.Discard}
}

func confined(t *testing.T, p Policy, env ...string) *exec.Cmd {
	command := exec.Command("/bin/sh", "-e")
	command.Env = env
	proxy := must(p.Confine(command))
	t.Cleanup(func() { proxy.Close() })
	return command
}

func TestPathsAreParametersAndNeverText(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	odd, link := filepath.Join(dir, "a\")) (allow default)\n=%s"), filepath.Join(dir, "link")
	must(0, os.Mkdir(odd, 0o700))
	must(0, os.Symlink(odd, link))
	args := confined(t, Policy{Read: []string{dir, link}, Write: []string{odd, link, dir + "/missing"}}).Args
	profile := args[len(args)-4]
	want := []string{Program, "-D", "P0=" + dir, "-D", "P2=" + odd, "-p", profile, "--", "/bin/sh", "-e"}
	if !slices.Equal(args, want) {
		t.Fatalf("the arguments are %q", args)
	}
	for text, wanted := range map[string]bool{
		dir: false, "(allow default)": false, "%!": false,
		`(allow file-read* (subpath (param "P0")))`:             true,
		`(allow file-read* file-write* (subpath (param "P0")))`: false,
		`(allow file-read* file-write* (subpath (param "P2")))`: true,
		`(allow file-link (subpath (param "P2")))`:              true,
		`(deny file-write-unlink (literal (param "P2")))`:       true,
	} {
		if strings.Contains(profile, text) != wanted {
			t.Errorf("%s in the profile: %v", text, !wanted)
		}
	}
	for _, rule := range strings.Split(profile, "\n(")[1:] {
		if strings.Count(rule, "(")+1 != strings.Count(rule, ")") {
			t.Errorf("unbalanced: (%s", rule)
		}
	}
}

func TestOnlyTheProxyAndGrantedLocalPortsAreDialledDirectly(t *testing.T) {
	args := granting(t, "localhost:5432", "localhost", "lan:22", "10.0.0.5:80").arguments(9000)
	got := strings.TrimPrefix(args[len(args)-1], base)
	const rule = "(allow network-outbound (remote tcp \"localhost:%d\"))\n"
	if got != fmt.Sprintf(rule+rule, 5432, 9000) {
		t.Errorf("the rules are\n%s", got)
	}
}

func TestAClosedServicesPortCannotBeTaken(t *testing.T) {
	args := Policy{Network: network.Rule{Reserved: granting(t, "127.0.0.1:7583").Network.Open}}.arguments(9000)
	if profile := args[len(args)-1]; !strings.HasSuffix(profile, "(deny network-bind network-inbound (local ip \"*:7583\"))\n") {
		t.Errorf("the rules are\n%s", strings.TrimPrefix(profile, base))
	}
}

// run runs a client, unconfined, with the environment that a confined one gets.
func run(command *exec.Cmd, script string) string {
	client := exec.Command("sh", "-c", script)
	client.Env = append([]string{"PATH=" + os.Getenv("PATH")}, command.Env...)
	output, _ := client.CombinedOutput()
	return string(output)
}

func echo(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "served %s %s", r.RequestURI, must(io.ReadAll(r.Body)))
}

func TestTheProxyDialsByTheRule(t *testing.T) {
	prereq.Programs(t, "curl")
	for _, start := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
		server := start(http.HandlerFunc(echo))
		defer server.Close()
		address, fetch := server.Listener.Addr().String(), "curl -qksSi -d body '"+server.URL+"/?a;b'"
		if got := run(confined(t, granting(t, address)), fetch); !strings.HasSuffix(got, "served /?a;b body") {
			t.Errorf("granted: %s", got)
		}
		closed, report := granting(t), must(os.Create(filepath.Join(t.TempDir(), "report")))
		defer report.Close()
		closed.Denied = report
		got := run(confined(t, closed, "NO_PROXY=127.0.0.1"), fetch+";"+fetch)
		if denied := string(must(os.ReadFile(report.Name()))); denied != strings.Repeat(address+"\n", 2) {
			t.Errorf("reported as denied: %q", denied)
		}
		if strings.Contains(got, "served") || !strings.Contains(got, "403 sandbox: "+address+" is not a public address") {
			t.Errorf("not granted: %s", got)
		}
	}
}

func TestSSHGetsThroughOrSaysWhyNot(t *testing.T) {
	prereq.Programs(t, "ssh")
	prereq.Programs(t, "nc")
	server := must(net.Listen("tcp4", "127.0.0.1:0"))
	defer server.Close()
	go func() {
		if client, err := server.Accept(); err == nil {
			defer client.Close()
			fmt.Fprint(client, "SSH-2.0-Greeter\r\n")
			_, _ = bufio.NewReader(client).ReadString('\n')
		}
	}()
	address := server.Addr().String()
	script := "ssh -v -F none -o BatchMode=yes " + SSHOption + " ssh://" + address
	if got := run(confined(t, granting(t, address)), script); !strings.Contains(got, "version Greeter") {
		t.Errorf("granted: %s", got)
	}
	if got := run(confined(t, granting(t)), script); !strings.Contains(got, "has not granted it") {
		t.Errorf("not granted: %s", got)
	}
}

func TestTheOwnersProxyIsStillUsed(t *testing.T) {
	prereq.Programs(t, "curl")
	asked := make(chan string, 2)
	owners := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.RequestURI + " " + r.Header.Get("Proxy-Authorization")
		w.WriteHeader(http.StatusTeapot)
	}))
	defer owners.Close()
	address := owners.Listener.Addr().String()
	command := confined(t, granting(t, address), "http_proxy=http://a:b@"+address, "HTTPS_PROXY=http://a:b@"+address)
	for url, want := range map[string]string{"http://site.invalid/": "http://site.invalid/", "https://site.invalid/": "site.invalid:443"} {
		if got := run(command, "curl -qsSi "+url); !strings.Contains(got, "418") {
			t.Fatalf("%s: %s", url, got)
		}
		if got := <-asked; got != want+" Basic YTpi" {
			t.Errorf("%s: the proxy was asked for %s", url, got)
		}
	}
}
