package main

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"justin/internal/config"
	"justin/internal/model/modeltest"
	"justin/internal/test/prereq"
)

// capped moves the daemon into a new cgroup below the test's own, with a limit in the first of files that it has.
func (p *program) capped(controller, limit string, files ...string) {
	own, err := os.ReadFile("/proc/self/cgroup")
	p.must(err)
	for line := range strings.Lines(string(own)) {
		entry := strings.SplitN(strings.TrimSpace(line), ":", 3)
		dir := filepath.Join("/sys/fs/cgroup", entry[1], entry[2], "justin-test-"+rand.Text())
		if entry[1] != controller && entry[1] != "" || os.Mkdir(dir, 0o755) != nil {
			continue
		}
		p.t.Cleanup(func() {
			p.end()
			p.eventually("the cgroup to be removed", func() bool { return os.Remove(dir) == nil })
		})
		for _, file := range files {
			if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
				p.must(os.WriteFile(filepath.Join(dir, file), []byte(limit), 0))
				p.must(os.WriteFile(dir+"/cgroup.procs", []byte(strconv.Itoa(p.daemon.Process.Pid)), 0))
				return
			}
		}
	}
	prereq.Check(p.t, false, "cannot make a cgroup for ", controller)
}

func TestAGreedyCommandFailsAloneAndIsToldWhy(t *testing.T) {
	t.Parallel()
	needSandbox(t, "python3")
	// Each takes a bounded amount, whether or not a limit stops it.
	const (
		forks = `python3 -c 'import os, time
for _ in range(300):
    try: os.posix_spawnp("sleep", ["sleep", "50"], os.environ)
    except OSError: pass
time.sleep(50)'`
		eats = `python3 -c 'import time; x = b"x" * 600 * 2**20; time.sleep(50)'`
	)
	for name, c := range map[string]struct {
		limit               func(*program)
		exec, command, told string
	}{
		"a cap of 80 tasks": {func(p *program) { p.capped("pids", "80", "pids.max") }, "{}", forks, "exec.processes"},
		"a cap on memory":   {func(p *program) { p.capped("memory", "300M", "memory.max", "memory.limit_in_bytes") }, "{}", eats, "exec.memory"},
		"its own limit":     {func(*program) {}, "{memory: 200MB}", eats, "limit of 200 MiB of memory. Use less, or ask the owner to raise exec.memory"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
				return r.Step(modeltest.Use("exec", modeltest.Args{"command": "sleep 600", "background": true}),
					shellCall(c.command), shellCall("echo $((6 * 7))"), modeltest.Use("exec", modeltest.Args{"check": 1}), modeltest.Say("Over."))
			})
			p.write(config.File, threeMindsets+"  defaults: {exec: "+c.exec+"}\n")
			p.start()
			c.limit(p)
			p.discord.AwaitMessage(p.discord.Post(p.discord.AwaitChannel("dev"), p.owner, "Build", "Build it"), "Over.")
			requests := p.model.Requests("Build it")
			results := requests[len(requests)-1].Results()
			wantIn(t, results[1], "[failed: ", c.told)
			wantIn(t, results[2], "42")
			wantIn(t, results[3], "still running")
			p.stop()
		})
	}
}
