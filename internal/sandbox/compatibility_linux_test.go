package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"justin/internal/sandbox/confine"
	"justin/internal/test/prereq"
)

func TestAProgramRunsConfinedOnItsOwnStreams(t *testing.T) {
	home, spec := newHome(t)
	read, written, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	inherited := must(unix.FcntlInt(read.Fd(), unix.F_DUPFD, 100)) // not closed by exec
	defer unix.Close(inherited)
	var stdout strings.Builder
	spec.Argv = []string{"sh", "-c", `cat - "$1"; echo "$0" >&3; ls /proc/self/fd`, "$one word", home + "/.env"}
	spec.Streams = Streams{Stdin: strings.NewReader("asked"), Stdout: &stdout, ExtraFiles: []*os.File{written}}
	result := must(Run(t.Context(), spec))
	written.Close()
	// Descriptor 4 is the listing of ls itself.
	if extra := must(io.ReadAll(read)); stdout.String() != "asked0\n1\n2\n3\n4\n" || string(extra) != "$one word\n" || !strings.Contains(result.Output, "Permission denied") {
		t.Errorf("got %q, %q and %+v", &stdout, extra, result)
	}
}

func TestDatagramsUnderLowLimitsAndInSegments(t *testing.T) {
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		_, spec := newHome(t)
		serveAt(t, public4+":80")
		expectExactly(t, launchOn(t, k, spec, python(`
import errno, resource
to = ("`+public4+`", 80)
resource.setrlimit(resource.RLIMIT_NOFILE, (512, 2048))
sockets = [socket(AF_INET, SOCK_DGRAM) for _ in range(70)]
for s in sockets: s.sendto(b"ab", to); assert s.recv(9) == b"ab"
attempt(option=lambda: s.setsockopt(SOL_UDP, 103, 1), split=lambda: s.sendmsg([b"ab"], [(SOL_UDP, 103, struct.pack("H", 1))], 0, to),
    other=lambda: s.sendmsg([b"ab"], [(SOL_IP, IP_TOS, struct.pack("i", 0))], 0, to))
print(resource.getrlimit(resource.RLIMIT_NOFILE)[0])
resource.setrlimit(resource.RLIMIT_NOFILE, (512, 512))
try: socket(AF_INET, SOCK_DGRAM)
except OSError as e: print(errno.errorcode[e.errno])`)).Wait(), "other 512 EMFILE")
	})
}

func TestABlockedConnectHeedsSignalsAndItsTimeout(t *testing.T) {
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		_, spec := newHome(t)
		expectExactly(t, launchOn(t, k, spec, python(`
import errno, signal, threading
to = ("127.0.0.1", 80)
full = create_server(to, backlog=0); first = create_connection(to)
s = socket(); s.setsockopt(SOL_SOCKET, SO_SNDTIMEO, struct.pack("ll", 0, 50000))
print(errno.errorcode[s.connect_ex(to)])
signal.signal(signal.SIGALRM, signal.default_int_handler)
for threads in 1, 2:
    s = socket(); s.setsockopt(SOL_SOCKET, SO_SNDTIMEO, struct.pack("ll", 600, 0)); s.setsockopt(SOL_TCP, TCP_SYNCNT, 100)
    try: signal.setitimer(signal.ITIMER_REAL, 0.2); s.connect(to)
    except KeyboardInterrupt: print(threads)
    threading.Thread(target=time.sleep, args=[600], daemon=True).start()`)).Wait(), "EINPROGRESS 1 2")
	})
}

func TestHarmlessHabitsWork(t *testing.T) {
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		_, spec := newHome(t)
		expectExactly(t, launchOn(t, k, spec, "touch /dev/null && ls -l ../.. /proc/self/cwd/ /usr 2>&1 | grep -c ^ls:;"+python(`
master, own = os.openpty()
attempt(terminal=lambda: os.open(os.ttyname(own), os.O_RDWR), netlink=lambda: socket(AF_NETLINK, SOCK_RAW).connect((0, 0)))`)).Wait(),
			"1 terminal netlink") // only the home is refused
	})
}

func TestAttributesAreReadOnlyWhereTheFileIs(t *testing.T) {
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		home, spec := newHome(t)
		for _, path := range []string{home + "/.env", spec.Dir + "/SOUL.md"} {
			err := unix.Setxattr(path, "user.note", []byte(filepath.Base(path)), 0)
			prereq.Check(t, err == nil, err)
		}
		expectExactly(t, launchOn(t, k, spec, python(`
print(os.getxattr("SOUL.md", "user.note").decode())
attempt(closed=lambda: os.getxattr("../../.env", "user.note"), link=lambda: os.getxattr("../../.env", "user.note", follow_symlinks=False))
if libc.fanotify_init(0x200, 0) >= 0: print("fanotify")`)).Wait(), "SOUL.md")
	})
}
