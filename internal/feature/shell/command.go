package shell

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/background"
	"justin/internal/lazy"
	"justin/internal/sandbox"
	"justin/internal/tools"
)

const (
	// logFolder holds long output. It is in the workspace, where read and exec both reach.
	logFolder = ".logs"
	logsKept  = 20
)

// command is ready to run.
type command struct {
	scope *tools.Scope
	spec  sandbox.Spec
}

// start begins the command as a background job.
func (c command) start(ctx context.Context, id background.Number) (background.Task, error) {
	// The turn holds the workspace until now, so nothing that the command writes is taken for a person's edit.
	endTracking := c.scope.TrackChanges(id.Key(), fmt.Sprint("Updated while background command ", id, " ran"))
	process, err := sandbox.Start(ctx, c.spec)
	if err != nil {
		return background.Task{}, errors.Join(err, c.scope.Journal.Update(endTracking()))
	}
	return background.Task{Output: process.Output, Wait: func() background.Outcome {
		result := process.Wait()
		return background.Outcome{Report: c.report(result), Stopped: result.Stopped, Record: endTracking()}
	}}, nil
}

// report tidies up after the command, and tells the model how it went.
func (c command) report(result sandbox.Result) string {
	if _, err := os.Lstat(c.spec.Log); err == nil {
		pruneLogs(c.spec.Dir)
	}
	text := strings.TrimRight(result.Output, "\n")
	switch {
	case result.Exceeded != "":
		text = strings.TrimSuffix(text, c.spec.Leftovers) + "\n[failed: " + result.Exceeded + "]"
	case result.TimedOut:
		text += fmt.Sprintf("\n[stopped after %v: for longer work use timeout or background, within the owner's exec.timeout]", c.spec.Timeout)
	case result.Code != 0 || text == "":
		text += fmt.Sprintf("\n[exit %d]", result.Code)
	}
	switch {
	case len(result.Denied) > 0:
		denied := strings.ReplaceAll(fmt.Sprint(result.Denied), " ", ", ")
		denied = denied[1 : len(denied)-1]
		text += fmt.Sprintf("\n[The sandbox refused connections to %s: what is not public takes a grant. %s]", denied, c.scope.Remedy("net"))
	case c.spec.Confined && looksDenied(result):
		text += "\n[The sandbox may have refused a file. /tmp is closed, so use $TMPDIR. For sudo, docker or systemctl, use outside. " +
			"Any other folder takes a grant. " + c.scope.Remedy("read or write") + "]"
	}
	return strings.TrimPrefix(text+c.blindSpots(), "\n")
}

// looksDenied reports whether a command failed as it does on a file or a privilege that the sandbox withholds.
func looksDenied(result sandbox.Result) bool {
	signs := []string{"permission denied", "eacces", "operation not permitted", "no new privileges", "docker daemon", "connect to bus"}
	output := otherRefusal().ReplaceAllString(strings.ToLower(result.Output), "")
	return result.Code != 0 && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}

// otherRefusal is how git, ssh and PostgreSQL pass on a server's answer, and how a shell refuses a script that lacks chmod +x.
var otherRefusal = lazy.Regexp(`(?m)^remote: .*|\d: \./\S*: permission denied|` +
	`permission denied( \((publickey|password|keyboard)|, please| for | to (create|set|alter) )`)

func newLog(workspace string) string {
	return filepath.Join(workspace, logFolder, strings.ToLower(rand.Text()[:8])+".log")
}

// pruneLogs removes all but the newest logs. What it cannot remove, it tries again next time.
func pruneLogs(workspace string) {
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return
	}
	defer root.Close()
	if info, err := root.Lstat(logFolder); err != nil || !info.IsDir() {
		return
	}
	var logs []fs.FileInfo
	names, _ := fs.Glob(root.FS(), logFolder+"/????????.log")
	for _, name := range names {
		if info, err := root.Lstat(name); err == nil {
			logs = append(logs, info)
		}
	}
	slices.SortFunc(logs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range logs[min(len(logs), logsKept):] {
		_ = root.Remove(path.Join(logFolder, old.Name()))
	}
}
