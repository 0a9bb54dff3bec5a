package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"justin/internal/sandbox/confine"
	"justin/internal/test/cputime"
	"justin/internal/test/prereq"
)

// untouched fails the test if, by its end, anything about these files has changed.
func untouched(t *testing.T, paths ...string) {
	for _, path := range paths {
		describe := func() string {
			var stat unix.Stat_t
			err := unix.Lstat(path, &stat)
			return fmt.Sprint(err, stat.Mode, stat.Size, stat.Mtim, stat.Ctim)
		}
		before := describe()
		t.Cleanup(func() {
			if after := describe(); after != before {
				t.Errorf("%s went from %s to %s", path, before, after)
			}
		})
	}
}

func TestModesOutsideCannotBeChanged(t *testing.T) {
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		home, spec := newHome(t)
		outside := t.TempDir() + "/program"
		write(t, outside, "")
		spec.ReadOnly = []string{outside}
		if err := spec.furnishCache(); err != nil {
			t.Fatal(err)
		}
		untouched(t, home, home+"/.env", home+"/justin.yaml", home+"/workspaces/ops/MEMORY.md", privateFile, outside)
		expectExactly(t, launchOn(t, k, spec, fmt.Sprintf(`ln -s ../../.env link; ln -s ../.. up; exec 2>/dev/null
			for change in '755 ../..' '644 ../../.env' '000 ../ops/MEMORY.md' '000 ../../justin.yaml' '644 link' '644 up/.env' '644 /proc/self/cwd/up/.env' 'o+r %[1]s' '4755 %[2]s'
			do chmod $change && echo $change; done
			cat %[1]s; ln %[2]s hard && chmod 755 hard; echo done`, privateFile, outside)).Wait(), "done")
	})
}

const everyChange = `
def changes(path):
    fd, name, me = os.open(path, os.O_RDONLY), path.encode(), os.getuid()
    folder, base = os.open(os.path.dirname(path), os.O_PATH), os.path.basename(path)
    attempt(
        chmod=lambda: os.chmod(path, 0o666), fchmod=lambda: os.chmod(fd, 0o666), chmodat=lambda: os.chmod(base, 0o666, dir_fd=folder),
        viaproc=lambda: os.chmod(f"/proc/self/fd/{fd}", 0o666), chmodat2=lambda: syscall(452, fd, b"", 0o666, 0x1000),
        chown=lambda: os.chown(path, me, -1), lchown=lambda: os.lchown(path, me, -1), fchown=lambda: os.chown(fd, me, -1),
        chownat=lambda: os.chown(base, me, -1, dir_fd=folder),
        now=lambda: os.utime(path), futimens=lambda: os.utime(fd, (1, 1)), utime=lambda: os.utime(path, (1, 2)),
    )
    return fd, name
`

func TestMetadataChangesOnlyWhereWritingDoes(t *testing.T) {
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		_, spec := newHome(t)
		granted := t.TempDir() + "/granted"
		write(t, granted, "text")
		spec.ReadOnly = []string{granted}
		untouched(t, granted)
		// Not every file system has attributes and flags, so the script also runs unconfined, for comparison.
		script := func(path string) string {
			return python(everyChange + fmt.Sprintf(`
path = %q
fd, name = changes(path)
attempt(
    setxattr=lambda: os.setxattr(path, "user.a", b"1"), fsetxattr=lambda: os.setxattr(fd, "user.b", b"2"),
    lsetxattr=lambda: os.setxattr(path, "user.c", b"3", follow_symlinks=False), removexattr=lambda: os.removexattr(path, "user.a"),
    fremovexattr=lambda: os.removexattr(fd, "user.b"),
    flags=lambda: fcntl.ioctl(fd, 0x40086602, struct.pack("l", struct.unpack("l", fcntl.ioctl(fd, 0x80086601, bytes(8)))[0] | 0x40)),
    fsxattr=lambda: fcntl.ioctl(fd, 0x401c5820, fcntl.ioctl(fd, 0x801c581f, bytes(28))),
    truncate=lambda: os.truncate(path, 1),
)
print(os.stat(path).st_mode & 0o777, os.stat(path).st_size, os.listxattr(path))`, path))
		}
		write(t, spec.Dir+"/a", "text")
		write(t, spec.Dir+"/b", "text")
		want := run(t, Spec{Dir: spec.Dir}, script(spec.Dir+"/a")+" | sed 's/chmodat2 //'")
		expect(t, want, "chmod fchmod chmodat viaproc chown lchown fchown chownat now futimens utime ")
		if got := launchOn(t, k, spec, script(spec.Dir+"/b")+" | sed 's/chmodat2 //'").Wait(); got.Output != want.Output {
			t.Errorf("in its own folder: got %q, want %q", got.Output, want.Output)
		}
		expectExactly(t, launchOn(t, k, spec, script(granted)).Wait(), "448 4 []")
		expectExactly(t, launchOn(t, k, spec, python(fmt.Sprintf(`
path = %q; fd, name = os.open(path, os.O_RDONLY), path.encode()
attempt(
    null=lambda: os.chmod("/dev/null", 0o666), stdout=lambda: os.chmod(1, 0o600), generation=lambda: fcntl.ioctl(fd, 0x40087602, bytes(8)),
    trunc=lambda: os.open(path, os.O_RDONLY | os.O_TRUNC), neither=lambda: os.open(path, 3),
    setxattrat=lambda: syscall(463, -100, name, 0, b"user.d", bytes(16), 16), file_setattr=lambda: syscall(469, -100, name, bytes(24), 24, 0),
    detached=lambda: syscall(428, -100, name, 0), setuid=lambda: os.open("new", os.O_CREAT | os.O_WRONLY, 0o4755),
)
if os.uname().machine == "x86_64":
    attempt(utime=lambda: syscall(132, name, 0), utimes=lambda: syscall(235, name, 0), futimesat=lambda: syscall(261, fd, 0, 0))
os.chmod("b", 0o6755); print(oct(os.stat("b").st_mode))`, granted))).Wait(), "0o100755")
	})
}

func TestArchivesAndCopiesKeepTheirMetadata(t *testing.T) {
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		_, spec := newHome(t)
		expectExactly(t, launchOn(t, k, spec, `set -e; mkdir -p a/d b; echo >a/d/f; ln -s /etc/passwd a/link; chmod 751 a/d/f a/d
			touch -h -d @1000 a/d/f a/d a/link; tar c -C a . | tar xp -C b; cp -a b c; stat -c '%a %Y' c/d/f c/d c/link`).Wait(),
			"751 1000 751 1000 777 1000")
	})
}

func TestTerminalsWorkButNotTheOwners(t *testing.T) {
	prereq.Programs(t, "tmux")
	prereq.Programs(t, "script")
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		_, spec := newHome(t)
		master := must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
		defer master.Close()
		if err := unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0); err != nil {
			t.Fatal(err)
		}
		owners := "/dev/pts/" + strconv.Itoa(must(unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)))
		expectExactly(t, launchOn(t, k, spec, python(fmt.Sprintf(`
master, own = os.openpty()
attempt(owners=lambda: os.open(%[1]q, os.O_RDWR | os.O_NOCTTY), write=lambda: os.open(%[1]q, os.O_WRONLY), ioctl=lambda: os.open(%[1]q, 3),
    own=lambda: os.open(os.ttyname(own), os.O_RDWR | os.O_NOCTTY))`, owners))+`
			script -qec 'test -t 0 && echo script >/dev/tty' /dev/null`).Wait(), "own script")
		for range 2 { // the second finds the first one's socket left behind
			expect(t, launchOn(t, k, spec, `tmux new -d 'test -t 0 && echo in tmux; sleep 600' &&
				until tmux capture-pane -p | grep 'in tmux'; do sleep 0.1; done`).Wait(), "in tmux")
		}
	})
}

func TestOnlyItsOwnProcessesCanBeSignalledOrSlowed(t *testing.T) {
	inEachSetting(t, func(t *testing.T, k confine.Kernel) {
		_, spec := newHome(t)
		other := exec.CommandContext(t.Context(), "sleep", "600")
		other.SysProcAttr = &unix.SysProcAttr{Setpgid: true}
		if err := other.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = other.Wait() })
		segment := must(unix.SysvShmGet(unix.IPC_PRIVATE, 1, 0o600))
		defer func() { _, _ = unix.SysvShmCtl(segment, unix.IPC_RMID, nil) }()
		expectExactly(t, launchOn(t, k, spec, python(fmt.Sprintf(`
import resource, subprocess
libc.prctl(4, 0, 0, 0, 0) # PR_SET_DUMPABLE, as ssh-agent does
os.chmod(".", 0o700)
for pid in %d, subprocess.Popen(["sleep", "600"], process_group=0).pid:
    attempt(kill=lambda: os.kill(pid, 0), group=lambda: os.killpg(pid, 0), nice=lambda: os.setpriority(os.PRIO_PROCESS, pid, 19),
        limit=lambda: resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0)), affinity=lambda: os.sched_setaffinity(pid, os.sched_getaffinity(0)))
if libc.shmctl(%d, 2, ctypes.create_string_buffer(256)) == 0: print("segment") # IPC_STAT
`, other.Process.Pid, segment))+"; ! kill -0 $PPID 2>/dev/null").Wait(), "kill group nice limit affinity")
	})
}

// BenchmarkUnpack shows what mediation costs: tar sets each file's times and mode.
func BenchmarkUnpack(b *testing.B) {
	_, confined := newHome(b)
	for i := range 2000 {
		write(b, filepath.Join(confined.Dir, "files", strconv.Itoa(i%50), strconv.Itoa(i)), "text")
	}
	must(Run(b.Context(), Spec{Dir: confined.Dir, Command: "tar cf files.tar files"}))
	for name, spec := range map[string]Spec{"host": {Dir: confined.Dir}, "confined": confined} {
		b.Run(name, func(b *testing.B) {
			defer cputime.Measure(b)()
			spec.Command = "tar xpf files.tar --no-same-owner"
			for b.Loop() {
				if result := must(Run(b.Context(), spec)); result.Code != 0 {
					b.Fatal(result)
				}
			}
		})
	}
}
