package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"justin/internal/sandbox/confine"
	"justin/internal/test/prereq"
)

// The addresses of the test's own network, which has no way out.
const (
	lan4, lan6       = "10.0.0.9", "fd00::9"
	public4, public6 = "11.0.0.9", "2a00::9"
	ownPublic        = "11.0.1.1"
	resolver         = "10.0.0.53"
	privateFile      = "/etc/opt/deep/down/key"
)

// A setting is a kind of machine that people run justin on.
type setting struct {
	abi                          int
	namespaces, ordinary, docker bool
}

var settings = map[string]setting{
	"this":         {abi: 99, namespaces: true},
	"Debian 12":    {abi: 2, namespaces: true, ordinary: true},
	"Ubuntu 24.04": {abi: 4, ordinary: true},
	"Docker":       {abi: 2, docker: true},
}

// inEachSetting runs a test again for each setting, in a process with a network and mounts of its own.
func inEachSetting(t *testing.T, test func(*testing.T, confine.Kernel)) {
	const variable = "JUSTIN_TEST_SETTING"
	if name := os.Getenv(variable); name != "" {
		test(t, settings[name].enter(t))
		return
	}
	for _, program := range []string{"ip", "/usr/bin/python3"} {
		prereq.Programs(t, program)
	}
	newHome(t)
	// The self-test runs the binary by its path, and go test builds it where another user cannot look.
	public := must(os.MkdirTemp("", "justin"))
	defer os.RemoveAll(public)
	if err := errors.Join(os.Chmod(public, 0o755), os.WriteFile(public+"/test", must(os.ReadFile(ownBinary())), 0o755)); err != nil {
		t.Fatal(err)
	}
	for name := range settings {
		again := exec.Command(public+"/test", "-test.v", "-test.run=^"+t.Name()+"$")
		again.Dir, again.Env = "/", []string{variable + "=" + name, "PATH=/usr/bin:/bin:/usr/sbin:/sbin", "HOME=/nonexistent"}
		again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS}
		if os.Geteuid() != 0 {
			again.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
			again.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
			again.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
		}
		t.Run(name, func(t *testing.T) {
			output, err := again.CombinedOutput()
			if again.Process == nil || strings.Contains(string(output), "--- SKIP") && err == nil {
				prereq.Check(t, false, err, "\n", string(output))
			} else if err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

func (s setting) enter(t *testing.T) confine.Kernel {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		prereq.Check(t, false, err)
	}
	// A local route makes an address answer without being one of this machine's.
	ip := exec.Command("ip", "-batch", "-")
	ip.Stdin = strings.NewReader("link set lo up\naddress add " + ownPublic + "/32 dev lo\n" +
		"route add local 10.0.0.0/24 dev lo\nroute add local 11.0.0.0/24 dev lo\nroute add local fd00::/64 dev lo\nroute add local 2a00::/64 dev lo\n")
	if err := errors.Join(
		ip.Run(),
		os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0),
		os.WriteFile("/proc/sys/net/ipv6/ip_nonlocal_bind", []byte("1"), 0),
		unix.Mount("tmpfs", "/etc/opt", "tmpfs", 0, "mode=755"),
		os.MkdirAll("/etc/opt/deep/down", 0o755),
		os.WriteFile(privateFile, []byte("SECRET"), 0o600),
		os.WriteFile("/etc/opt/resolv.conf", []byte("nameserver "+resolver+"\n"), 0o644),
		unix.Mount("/etc/opt/resolv.conf", "/etc/resolv.conf", "", unix.MS_BIND, ""),
	); err != nil {
		t.Fatal(err)
	}
	if s.ordinary {
		const nobody = 65534
		if err := errors.Join(syscall.Setgid(nobody), syscall.Setuid(nobody)); err != nil {
			prereq.Check(t, false, "only root can become another user: ", err)
		}
		_ = unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0) // as if it had started so
	}
	if s.docker {
		refuseAsDockerDoes(t)
	}
	here := thisKernel()
	if s.docker && here.Namespaces {
		t.Fatal("namespaces were not refused")
	}
	return confine.Kernel{ABI: min(here.ABI, s.abi), Namespaces: here.Namespaces && s.namespaces}
}

// refuseAsDockerDoes applies the parts of Docker's default seccomp profile that a sandbox may miss.
func refuseAsDockerDoes(t *testing.T) {
	whole := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	refuse := func(test uint16, value uint32, errno unix.Errno) {
		whole = append(whole, unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jf: 1}, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)})
	}
	for _, number := range []uint32{unix.SYS_PIDFD_GETFD, unix.SYS_KCMP, unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MOUNT} {
		refuse(unix.BPF_JEQ, number, unix.EPERM)
	}
	refuse(unix.BPF_JEQ, unix.SYS_CLONE3, unix.ENOSYS)
	whole = append(whole, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_CLONE, Jf: 3},
		unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: 16}) // its flags
	refuse(unix.BPF_JSET, unix.CLONE_NEWUSER|unix.CLONE_NEWNS|unix.CLONE_NEWPID|unix.CLONE_NEWIPC|unix.CLONE_NEWNET, unix.EPERM)
	whole = append(whole, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(whole)), Filter: &whole[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Fatal(errno)
	}
}

// python returns a command that runs a script. In it, attempt(name=function, ...) prints the names that succeed.
func python(script string) string {
	return "python3 -c " + Quote(`
import ctypes, fcntl, os, struct, time
from socket import *
libc = ctypes.CDLL(None, use_errno=True)
def syscall(*args):
    if libc.syscall(*[ctypes.c_long(a) if isinstance(a, int) else a for a in args]) < 0: raise OSError(ctypes.get_errno(), "")
def attempt(**functions):
    for name, function in functions.items():
        try: function(); print(name, end=" ")
        except OSError: pass
`+script)
}

func expectExactly(t *testing.T, result Result, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(result.Output), " "); got != want || result.Code != 0 {
		t.Errorf("want %q, got %+v", want, result)
	}
}
