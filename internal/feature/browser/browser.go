// Package browser gives mindsets the browser tool. Each has a Chromium of its own, driven
// over a pipe, in a sandbox that holds only its profile. Each conversation has a tab there.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"time"

	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/sandbox/network"
	"justin/internal/secret"
	"justin/internal/text/clip"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

const (
	idleLimit = 20 * time.Minute
	// Chromium starts in its folder. A relative TMPDIR keeps the path of its socket short enough.
	command = `rm -rf tmp/* profile/Singleton* profile/Default/Sessions; TMPDIR=tmp exec "$0" "$@"`
)

var flags = []string{
	"--headless", "--remote-debugging-pipe", "--user-data-dir=profile", "--no-startup-window", "--no-first-run", "--window-size=1280,900",
	"--no-sandbox",           // its own cannot be made inside justin's
	"--restore-last-session", // keeps the cookies that have no expiry, as many logins' do not
	"--disable-gpu", "--disable-dev-shm-usage", "--disable-extensions", "--block-new-web-contents", "--password-store=basic",
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-breakpad", "--disk-cache-size=50000000",
	// A page and all its frames stay in one process, where one connection reads them.
	"--disable-site-isolation-trials", "--disable-features=IsolateSandboxedIframes,BackForwardCache,OptimizationHints,AutofillServerCommunication",
}

// A Login is a secret, and the one origin on which it may be typed.
type Login struct{ Name, Origin, Value string }

// Pool runs the browsers of all mindsets.
type Pool struct {
	Secrets *secret.Redactor
	// Settings is asked at each call, so that a grant applies at once. The sandbox's
	// Dir holds the profile, so no command may be able to read it.
	Settings func(*tools.Scope) (sandbox.Spec, []Login, error)

	browsers sync.Map // by journal.MindsetID
}

// Find returns the path of Chromium, or "". Chrome is first, as Ubuntu's chromium is a snap, which cannot be confined.
func Find() string {
	for _, name := range []string{"google-chrome", "chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// Tools offers the tool where Chromium is found.
func (p *Pool) Tools(_ context.Context, scope *tools.Scope) []turn.Tool {
	if Find() == "" {
		return nil
	}
	const description = "Use a site in Chromium; logins last. Returns the page, with [ref] numbers and console errors. Downloads go to files/."
	tool := tools.External(catalog.Browser, description, func(ctx context.Context, call turn.Call, r request) (turn.Result, error) {
		spec, logins, err := p.Settings(scope)
		if err != nil {
			return turn.Result{}, err
		}
		stored, _ := p.browsers.LoadOrStore(scope.Mindset.ID, &browser{secrets: p.Secrets})
		return stored.(*browser).use(ctx, call.Turn.Conversation.ID, spec, action{request: r, scope: scope, logins: logins})
	})
	return []turn.Tool{scope.WithRemedy(tool, "read")}
}

// browser is one mindset's. It takes one call at a time.
type browser struct {
	secrets *secret.Redactor
	mu      sync.Mutex
	session // closing it closes the pipe, at which Chromium saves its cookies and exits
	network network.Rule
	process *sandbox.Process
	idle    *time.Timer
	pages   map[journal.ConversationID]*tab
}

func (b *browser) use(ctx context.Context, id journal.ConversationID, spec sandbox.Spec, a action) (_ turn.Result, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("the page did not answer, and was closed"))
	defer cancel()
	// A sandbox keeps the network rule that it started with.
	if b.process == nil || b.ctx.Err() != nil || !reflect.DeepEqual(b.network, spec.Network) {
		if err := b.restart(ctx, spec); err != nil {
			return turn.Result{}, fmt.Errorf("the browser did not start: %w", err)
		}
	}
	if b.pages[id] == nil || b.pages[id].ctx.Err() != nil {
		if a.Action != "open" {
			return turn.Result{}, errors.New("no page is open, or it has closed since: use open")
		}
		if b.pages[id], err = newTab(ctx, b.session, b.secrets); err != nil {
			delete(b.pages, id)
			return turn.Result{}, cmp.Or(context.Cause(ctx), err)
		}
	}
	a.tab, a.dir = b.pages[id], spec.Dir
	b.idle.Reset(idleLimit)
	a.tab.idle.Reset(idleLimit)
	defer context.AfterFunc(ctx, a.tab.close)()
	result, err := a.run()
	return result, cmp.Or(context.Cause(ctx), err)
}

func (b *browser) restart(ctx context.Context, spec sandbox.Spec) error {
	b.stop()
	if err := b.start(spec); err != nil {
		return err
	}
	b.network, b.pages, b.idle = spec.Network, map[journal.ConversationID]*tab{}, time.AfterFunc(idleLimit, b.close)
	defer context.AfterFunc(ctx, b.close)()
	if b.call("Browser.setDownloadBehavior", params{"behavior": "allow", "downloadPath": spec.Dir + "/" + downloadFolder}, nil) != nil {
		b.stop()
		return errors.New(clip.Middle(b.process.Wait().Exceeded+b.process.Output(), 1000))
	}
	// Chromium takes orders at this socket, which would count among the mindset's own servers.
	err := drain(spec.Dir, "tmp/*/SingletonSocket", func(*os.Root, string) {})
	if err != nil {
		b.stop()
	}
	return err
}

// start runs Chromium for as long as a new session lasts.
func (b *browser) start(spec sandbox.Spec) error {
	commandsIn, commands, err := os.Pipe()
	answers, answersOut, err2 := os.Pipe()
	defer commandsIn.Close()
	defer answersOut.Close()
	spec.Confined, spec.Cache, spec.ExtraFiles = true, spec.Dir, []*os.File{commandsIn, answersOut}
	spec.Argv = append([]string{"/bin/sh", "-c", command, Find()}, flags...)
	if err = errors.Join(err, err2, os.MkdirAll(spec.Dir, 0o700)); err == nil {
		b.process, err = sandbox.Start(context.Background(), spec)
	}
	if err != nil {
		return errors.Join(err, commands.Close(), answers.Close())
	}
	process, s := b.process, session{pipe: &pipe{commands: commands}}
	s.ctx, s.close = context.WithCancel(context.Background())
	b.session = s
	go s.read(answers)
	go func() { process.Wait(); s.close() }()
	context.AfterFunc(s.ctx, func() {
		commands.Close()
		answers.Close()
		time.AfterFunc(10*time.Second, process.Stop)
	})
	return nil
}

// stop closes Chromium, and waits until it has gone.
func (b *browser) stop() {
	if b.process != nil {
		b.close()
		b.process.Wait()
	}
}
