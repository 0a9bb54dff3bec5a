package sandbox

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"justin/internal/test/prereq"
)

// Every command here takes a bounded amount, whether or not a limit stops it.

func TestACommandPastItsQuotaFailsAlone(t *testing.T) {
	prereq.Programs(t, "python3")
	python := func(code string) string {
		return "python3 -c " + Quote("import os, threading, time\n"+code+"\ntime.sleep(60)")
	}
	const fill = "for _ in range(100): os.write(f, b'x' * 2**20)"
	for name, c := range map[string]struct{ command, key string }{
		"heap":           {python("x = b'x' * 100 * 2**20"), "exec.memory"},
		"heaps together": {"for i in 1 2 3 4; do setsid " + python("x = b'x' * 25 * 2**20") + " & done; sleep 60", "exec.memory"},
		"memory files":   {python("for i in range(9): os.write(os.memfd_create('m'), b'x' * 10 * 2**20)"), "exec.memory"},
		"shared memory":  {"for i in $(seq 9); do head -c 10M /dev/zero >/dev/shm/$i; done; sleep 60", "exec.memory"},
		"processes":      {"for i in $(seq 40); do (sleep 60 &); done; sleep 60", "exec.processes"},
		"threads":        {python("for _ in range(40): threading.Thread(target=time.sleep, args=[60]).start()"), "exec.processes"},
		"one file":       {python("f = os.open('big', os.O_CREAT | os.O_WRONLY)\n" + fill), "exec.disk"},
		"many files":     {"for i in $(seq 40); do head -c 1M /dev/zero >$i; done; sleep 60", "exec.disk"},
		"deleted files":  {python("for _ in range(40): os.write(os.open('.', os.O_TMPFILE | os.O_WRONLY), b'x' * 2**20)"), "exec.disk"},
	} {
		t.Run(name, func(t *testing.T) {
			_, spec := newHome(t)
			if name == "shared memory" && !thisKernel().Namespaces {
				prereq.Check(t, false, "commands have no /dev/shm here")
			}
			if c.key == "exec.disk" {
				spec.Dir = smallDisk(t)
			}
			spec.Quota, spec.Command = Quota{Memory: 64 << 20, Processes: 30, Disk: 16 << 20}, "sleep 600"
			bystander := must(Start(t.Context(), spec))
			if result := run(t, spec, c.command); result.Code == 0 || !strings.Contains(result.Exceeded, "ask the owner to raise "+c.key) {
				t.Errorf("got %+v", result)
			}
			bystander.Stop()
			if result := bystander.Wait(); !result.Stopped || result.Exceeded != "" {
				t.Errorf("another command got %+v", result)
			}
		})
	}
}

// smallDisk mounts 64 MB that nothing else writes to.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=64m,nr_inodes=16k"); err != nil {
		prereq.Check(t, false, "cannot mount a small disk: ", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return dir
}

func TestAFillingDiskKeepsRoom(t *testing.T) {
	for name, command := range map[string]string{
		"at once":      "head -c 100M /dev/zero >big",
		"empty files":  "for i in $(seq 20); do touch $i-{1..1000}; sleep 0.15; done",
		"file by file": "for i in $(seq 100); do head -c 1M /dev/zero >$i; sleep 0.05; done",
	} {
		t.Run(name, func(t *testing.T) {
			_, spec := newHome(t)
			spec.Dir, spec.Quota.Disk = smallDisk(t), 1<<30
			spec.Cache = spec.Dir + "/.home"
			spec.Command = "sleep 600"
			bystander := must(Start(t.Context(), spec))
			defer func() {
				if bystander.Stop(); bystander.Wait().Exceeded != "" {
					t.Errorf("another command got %+v", bystander.Wait())
				}
			}()
			if result := run(t, spec, command); !strings.Contains(result.Exceeded, "ran short of disk") {
				t.Errorf("got %+v", result)
			}
			if err := os.WriteFile(spec.Dir+"/journal", make([]byte, 1<<20), 0o600); err != nil {
				t.Error(err)
			}
			expect(t, run(t, spec, "ls >list && rm ./* && echo tidied"), "tidied")
		})
	}
}

func TestWhatIsNotHeldIsNotCharged(t *testing.T) {
	prereq.Programs(t, "python3")
	_, spec := newHome(t)
	spec.Dir, spec.Quota = smallDisk(t), Quota{Memory: 100 << 20, Disk: 16 << 20}
	expect(t, run(t, spec, `for i in $(seq 20); do head -c 4M /dev/zero >same; sleep 0.02; done
python3 -c 'import mmap, os, time
reserved, shared = mmap.mmap(-1, 2**30), b"x" * 40 * 2**20
os.fork(); os.fork(); os.fork(); time.sleep(1)' && echo fits`), "fits")
}

func TestACommandCannotTakeAllOfAUsersProcesses(t *testing.T) {
	if os.Geteuid() != 0 || !Available() {
		prereq.Check(t, false, "needs a sandbox, and root to become a user who has no other process")
	}
	const user = 61234
	dir := must(os.MkdirTemp("", "justin"))
	defer os.RemoveAll(dir)
	if err := os.Chown(dir, user, user); err != nil {
		t.Fatal(err)
	}
	self := must(os.Open("/proc/self/exe"))
	defer self.Close()
	justin := exec.Command("bash", "-c", `ulimit -u 80 && exec -a doomed-justin /proc/self/fd/3 "$@"`, "bash",
		"for i in $(seq 200); do sleep 60 & done; wait", dir, "true")
	justin.Dir, justin.Env, justin.ExtraFiles = dir, []string{"PATH=/usr/bin:/bin", "HOME=/nonexistent", "GOMAXPROCS=1"}, []*os.File{self}
	justin.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	if printed, err := justin.CombinedOutput(); err != nil || !strings.Contains(string(printed), "exec.processes") {
		t.Errorf("%v: %s", err, printed)
	}
}
