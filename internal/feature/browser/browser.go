// Package browser gives mindsets the browser tool. Each has a Chromium of its own, driven
// over a pipe, in a sandbox that holds only its profile. Each conversation has a tab there.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"justin/internal/assistant"
	"justin/internal/journal"
	"justin/internal/sandbox"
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

	browsers  sync.Map             // by journal.MindsetID
	installed atomic.Pointer[bool] // nil until it is asked, and after a reload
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

// Installed reports whether Chromium is found. Each turn asks, so PATH is searched again only after a reload.
func (p *Pool) Installed() bool {
	found := p.installed.Load()
	if found == nil {
		found = new(Find() != "")
		p.installed.Store(found)
	}
	return *found
}

// Feature plugs the browsers in.
func (p *Pool) Feature() assistant.Feature {
	forget := func() { p.installed.Store(nil) }
	return assistant.Feature{Tools: p.Tools, Prepare: func(*assistant.Settings) (func(), error) { return forget, nil }}
}

// Tools offers the tool where Chromium is found.
func (p *Pool) Tools(_ context.Context, scope *tools.Scope) []turn.Tool {
	if !p.Installed() {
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

// browser is one mindset's, and the [chromedp.Allocator] that connects to it. It takes one call at a time.
type browser struct {
	secrets *secret.Redactor
	mu      sync.Mutex
	spec    sandbox.Spec
	process *sandbox.Process
	ctx     context.Context
	close   context.CancelFunc // closes the pipe, at which Chromium saves its cookies and exits
	idle    *time.Timer
	tabs    map[journal.ConversationID]*tab
}

func (b *browser) use(ctx context.Context, id journal.ConversationID, spec sandbox.Spec, a action) (_ turn.Result, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("the page did not answer, and was closed"))
	defer cancel()
	// A sandbox keeps the network rule that it started with.
	if b.ctx == nil || b.ctx.Err() != nil || !reflect.DeepEqual(b.spec.Network, spec.Network) {
		if err := b.restart(ctx, spec); err != nil {
			return turn.Result{}, err
		}
	}
	if b.tabs[id] == nil || b.tabs[id].ctx.Err() != nil {
		if a.Action != "open" {
			return turn.Result{}, errors.New("no page is open, or it has closed since: use open")
		}
		b.tabs[id] = newTab(b.ctx, b.secrets)
	}
	a.tab, a.dir = b.tabs[id], spec.Dir
	b.idle.Reset(idleLimit)
	a.tab.idle.Reset(idleLimit)
	defer context.AfterFunc(ctx, a.tab.close)()
	result, err := a.run(a.tab.ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

func (b *browser) restart(ctx context.Context, spec sandbox.Spec) error {
	b.Wait()
	b.spec, b.tabs = spec, map[journal.ConversationID]*tab{}
	b.ctx, b.close = chromedp.NewAllocatorContext(context.Background(), b)
	b.ctx, _ = chromedp.NewContext(b.ctx, chromedp.WithLogf(func(string, ...any) {})) // what it logs can quote a page
	b.idle = time.AfterFunc(idleLimit, b.close)
	defer context.AfterFunc(ctx, b.close)()
	_, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: spec.Dir + "/" + downloadFolder})
	if err != nil {
		if b.Wait(); b.process != nil {
			err = errors.New(clip.Middle(b.process.Wait().Exceeded+b.process.Output(), 1000))
		}
		return fmt.Errorf("the browser did not start: %w", err)
	}
	// Chromium takes orders at this socket, which would count among the mindset's own servers.
	if err = drain(spec.Dir, "tmp/*/SingletonSocket", func(*os.Root, string) {}); err != nil {
		b.Wait()
	}
	return err
}

// Allocate starts Chromium.
func (b *browser) Allocate(ctx context.Context, options ...chromedp.BrowserOption) (*chromedp.Browser, error) {
	spec := b.spec
	spec.Confined, spec.Cache, spec.Argv = true, spec.Dir, append([]string{"/bin/sh", "-c", command, Find()}, flags...)
	commands, answers, err := sandbox.Connect(func(in, out *os.File) (err error) {
		spec.ExtraFiles = []*os.File{in, out}
		if err = os.MkdirAll(spec.Dir, 0o700); err == nil {
			b.process, err = sandbox.Start(context.WithoutCancel(ctx), spec)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	process, closeBrowser := b.process, b.close
	go func() { process.Wait(); closeBrowser() }()
	context.AfterFunc(ctx, func() { time.AfterFunc(10*time.Second, process.Stop) })
	return chromedp.NewBrowserTransport(ctx, chromedp.NewPipeConn(answers, commands), options...)
}

// Wait closes Chromium, and waits until it has gone.
func (b *browser) Wait() {
	if b.close != nil {
		b.close()
	}
	if b.process != nil {
		b.process.Wait()
	}
}
