package sandbox

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"justin/internal/sandbox/confine"
	"justin/internal/sandbox/network"
	"justin/internal/test/prereq"
)

// serveAt answers HTTP, and echoes datagrams, at addresses of the test's own network.
func serveAt(t *testing.T, addresses ...string) {
	for _, address := range addresses {
		listener := must(net.Listen("tcp", address))
		t.Cleanup(func() { listener.Close() })
		go func() { _ = http.Serve(listener, http.NotFoundHandler()) }()
		answerDatagrams(t, address, func(question []byte) []byte { return question })
	}
}

func answerDatagrams(t *testing.T, address string, answer func([]byte) []byte) {
	conn := must(net.ListenPacket("udp", address))
	t.Cleanup(func() { conn.Close() })
	go func() {
		for buffer := make([]byte, 512); ; {
			n, from, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			_, _ = conn.WriteTo(answer(buffer[:n]), from)
		}
	}()
}

// reaching prints each host that can be reached at port 80, once all ways of sending agree.
func reaching(hosts ...string) string {
	return python(fmt.Sprintf(`
for host in %q.split():
    family, to, reached = AF_INET6 if ":" in host else AF_INET, (host, 80), []
    def udp(send):
        s = socket(family, SOCK_DGRAM); s.settimeout(30); send(s); assert s.recv(9) == b"ab"
    def tcp(timeout):
        s = socket(family); s.settimeout(timeout); s.connect(to); s.send(b"?\n"); assert s.recv(4) == b"HTTP"
    for way in (lambda: tcp(None), lambda: tcp(30), lambda: udp(lambda s: s.sendto(b"ab", to)),
            lambda: udp(lambda s: s.sendmsg([b"a", b"b"], [], 0, to)), lambda: udp(lambda s: (s.connect(to), s.send(b"ab"))),
            lambda: udp(lambda s: (s.connect(to), os.write(s.fileno(), b"ab")))):
        try: way(); reached.append(True)
        except (PermissionError, ConnectionRefusedError): reached.append(False)
    assert len(set(reached)) == 1, (host, reached)
    if reached[0]: print(host)`, strings.Join(hosts, " ")))
}

func TestOnlyThePublicInternetAndGrantsAreReached(t *testing.T) {
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		_, spec := newHome(t)
		hosts := []string{public4, public6, lan4, lan6, ownPublic, "127.0.0.1", "::1"}
		for _, host := range hosts {
			serveAt(t, net.JoinHostPort(host, "80"))
		}
		command := reaching(append(hosts, "::ffff:"+public4, "::ffff:"+lan4, "::ffff:127.0.0.1", "0.0.0.0", "::", "::ffff:0.0.0.0")...)
		for grant, want := range map[string]string{
			"lan:81":       "11.0.0.9 2a00::9 ::ffff:11.0.0.9",
			"lan":          "11.0.0.9 2a00::9 10.0.0.9 fd00::9 ::ffff:11.0.0.9 ::ffff:10.0.0.9",
			"127.0.0.1:80": "11.0.0.9 2a00::9 127.0.0.1 ::ffff:11.0.0.9 ::ffff:127.0.0.1 0.0.0.0 ::ffff:0.0.0.0",
		} {
			spec.Network = must(network.Parse(grant))
			expectExactly(t, launchOn(t, k, spec, command).Wait(), want)
		}
		spec.Network = must(network.Parse("localhost"))
		spec.Network.Closed = must(network.Parse("localhost:80")).Open
		expectExactly(t, launchOn(t, k, spec, reaching("127.0.0.1", "::1")).Wait(), "")
		spec.Network.Reserved = must(network.Parse("localhost:81")).Open
		expectExactly(t, launchOn(t, k, spec, python(`attempt(closed=lambda: create_server(("", 81)), held=lambda: socket().bind(("", 81)),
    udp=lambda: socket(AF_INET, SOCK_DGRAM).bind(("", 81)), free=lambda: create_server(("", 82)))`)).Wait(), "free")
	})
}

func TestALocalServiceIsRefusedAndReported(t *testing.T) {
	prereq.Programs(t, "curl")
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		_, spec := newHome(t)
		serveAt(t, "127.0.0.1:80")
		got := launchOn(t, k, spec, "curl -s 127.0.0.1:81 127.0.0.1/mcp 127.0.0.1/again").Wait()
		if got.Code == 0 || got.Output != "" || fmt.Sprint(got.Denied) != "[127.0.0.1:80]" {
			t.Errorf("got %+v", got)
		}
		expectExactly(t, launchOn(t, k, spec, python(`
to = ("127.0.0.1", 80)
udp = socket(AF_INET, SOCK_DGRAM)
attempt(
    multipath=lambda: socket(AF_INET, SOCK_STREAM, 262).connect(to), fastopen=lambda: socket().sendto(b"x", MSG_FASTOPEN, to),
    sctp=lambda: socket(AF_INET, SOCK_STREAM, 132), ping=lambda: socket(AF_INET, SOCK_DGRAM, 1),
    later=lambda: socket().setsockopt(IPPROTO_TCP, 30, 1), # TCP_FASTOPEN_CONNECT
    moved=lambda: udp.dup().sendto(b"x", to), interfaces=if_nameindex,
)`)).Wait(), "interfaces")
	})
}

func TestTheResolverAndTheProxyAreReached(t *testing.T) {
	prereq.Programs(t, "curl")
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		_, spec := newHome(t)
		serveAt(t, lan4+":3128", public4+":80", resolver+":80")
		answerDatagrams(t, resolver+":53", func(query []byte) []byte {
			reply := slices.Clone(query)
			if reply[2], reply[3] = 0x81, 0x80; reply[len(reply)-3] == 1 { // an A record is asked for
				reply[7] = 1
				reply = slices.Concat(reply, []byte{0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4}, netip.MustParseAddr(public4).AsSlice())
			}
			return reply
		})
		expect(t, launchOn(t, k, spec, "! curl -s "+resolver+" && curl -sS site.test").Wait(), "404")
		t.Setenv("http_proxy", "http://"+lan4+":3128")
		expect(t, launchOn(t, k, spec, "curl -sS site.test:81").Wait(), "404")
	})
}

func TestAMindsetReachesOnlyItsOwnServers(t *testing.T) {
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		home, spec := newHome(t)
		other := spec
		other.Cache += "2"
		server := launchOn(t, k, spec, python(`
import threading
free = socket(); free.bind(("", 80)); free.close()
tcp, udp, unix = create_server(("", 80)), socket(AF_INET, SOCK_DGRAM), socket(AF_UNIX)
udp.bind(("127.0.0.1", 80)); unix.bind("own.sock"); unix.listen()
def echo():
    while True: udp.sendto(*udp.recvfrom(9))
threading.Thread(target=echo).start()
print("ready")
while True:
    client = tcp.accept()[0]; client.recv(9); client.send(b"HTTP"); client.close()`))
		for !strings.Contains(server.Output(), "ready") {
			select {
			case <-server.done:
				t.Fatal(server.Wait())
			case <-time.After(10 * time.Millisecond):
			}
		}
		t.Chdir(spec.Dir)
		defer must(net.Listen("unix", "host.sock")).Close()
		defer must(net.Listen("unix", home+"/outside.sock")).Close()
		defer must(net.Listen("unix", "@host")).Close()
		defer must(net.ListenPacket("unixgram", "host.dgram")).Close()
		command := reaching("127.0.0.1") + "&&" + python(`
def swapped():
    s = socket(AF_UNIX); s.bind("swapped.sock"); os.unlink("swapped.sock"); os.link("host.sock", "swapped.sock")
    try: s.listen(); socket(AF_UNIX).connect("host.sock")
    finally: os.unlink("swapped.sock")
attempt(own=lambda: socket(AF_UNIX).connect("own.sock"), host=lambda: socket(AF_UNIX).connect("host.sock"), swapped=swapped,
    outside=lambda: socket(AF_UNIX).connect("../../outside.sock"), abstract=lambda: socket(AF_UNIX).connect("\0host"),
    datagram=lambda: socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b"x", "host.dgram"), pair=socketpair)`)
		expectExactly(t, launchOn(t, k, spec, command).Wait(), "127.0.0.1 own pair")
		expectExactly(t, launchOn(t, k, other, command).Wait(), "pair")

		fetch := func(spec Spec) error {
			conn, err := network.Rule{Servers: ServersOf(spec.Cache)}.Dialer(nil)(t.Context(), "tcp", "127.0.0.1:80")
			if err == nil {
				_, err = conn.Write([]byte("?"))
				t.Cleanup(func() { conn.Close() })
			}
			return err
		}
		if own, others := fetch(spec), fetch(other); own != nil || !errors.As(others, new(network.DeniedError)) {
			t.Errorf("fetching its own server: %v; another's: %v", own, others)
		}
		must(net.Dial("tcp", "127.0.0.1:80")).Close() // the owner's browser

		server.Stop()
		serveAt(t, "127.0.0.1:80")
		expectExactly(t, launchOn(t, k, spec, command).Wait(), "pair")
		if records := must(os.ReadDir(string(ServersOf(spec.Cache)))); len(records) > 0 {
			t.Errorf("%d records were left", len(records))
		}
	})
}
