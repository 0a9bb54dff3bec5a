package browser

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domsnapshot"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"justin/internal/disk"
	"justin/internal/model"
	"justin/internal/text/clip"
	"justin/internal/tools"
	"justin/internal/turn"
)

const pageSize, fileLimit, downloadFolder = 10_000, 50 << 20, "downloads"

type request struct {
	Action string            `json:"action" enum:"open read click type select press upload screenshot"`
	Ref    cdp.BackendNodeID `json:"ref,omitempty"`
	Text   string            `json:"text,omitempty" jsonschema:"URL, text, option, key or path"`
	Secret string            `json:"secret,omitempty" jsonschema:"Variable to type as a password"`
	Offset int               `json:"offset,omitempty"`
	Width  int64             `json:"width,omitempty" jsonschema:"Of the window"`
}

var actions = strings.Fields(reflect.TypeFor[request]().Field(0).Tag.Get("enum"))

// action is one call of the tool.
type action struct {
	request
	scope  *tools.Scope
	logins []Login
	dir    string // the sandbox's
	tab    *tab
}

// keys has none that could copy a secret, or alter one so that it is no longer masked.
var keys = map[string]string{"Enter": kb.Enter, "Tab": kb.Tab, "Escape": kb.Escape, "PageUp": kb.PageUp, "PageDown": kb.PageDown,
	"ArrowUp": kb.ArrowUp, "ArrowDown": kb.ArrowDown, "ArrowLeft": kb.ArrowLeft, "ArrowRight": kb.ArrowRight}

func (a action) run(ctx context.Context) (turn.Result, error) {
	a.tab.console.Do(a.tab.watchConsole)
	if err := a.do(ctx); err != nil {
		return turn.Result{}, err
	}
	if a.tab.settle(); a.Action == "screenshot" {
		return a.screenshot(ctx)
	}
	frames, err := chromedp.Call(ctx, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return turn.Result{}, err
	}
	tree := a.tab.tree(frames.FrameTree)
	start := clip.Boundary(tree, min(max(a.Offset, 0), len(tree)))
	end := clip.Boundary(tree, start+pageSize)
	text := cmp.Or(tree[start:end], "The offset is past the end of the page.")
	if end < len(tree) {
		text += fmt.Sprintf("\n[For more of its %d bytes, use offset %d.]", len(tree), end)
	}
	lines := []string{text}
	for len(a.tab.notes) > 0 {
		lines = append(lines, <-a.tab.notes)
	}
	err = drain(a.dir, downloadFolder+"/*", func(root *os.Root, name string) {
		if path, err := a.save(root, name); err != nil {
			lines = append(lines, "A download was dropped: "+err.Error())
		} else {
			lines = append(lines, "Downloaded "+path)
		}
	})
	return tools.Text(strings.Join(lines, "\n"), err)
}

func (a action) do(ctx context.Context) error {
	if a.Width != 0 {
		if err := chromedp.Do(ctx, chromedp.EmulateViewport(min(max(a.Width, 200), 2560), 800)); err != nil {
			return err
		}
	}
	switch {
	case !slices.Contains(actions, a.Action):
		return fmt.Errorf("nothing was done: action must be one of %s", strings.Join(actions, ", "))
	case a.Action == "open":
		return a.open(ctx)
	case a.Action == "click":
		return a.click(ctx)
	case a.Action == "upload": // the page is given the content, as Chromium can open no file of the mindset's
		reach, err := a.scope.Reach()
		data, refusal := reach.Bytes(a.Text, fileLimit)
		if err := cmp.Or(err, refusal); err != nil {
			return err
		}
		return a.script(ctx, "upload", filepath.Base(a.Text), mime.TypeByExtension(filepath.Ext(a.Text)), data)
	case a.Action == "type" && a.Secret != "":
		logins := slices.DeleteFunc(slices.Clone(a.logins), func(l Login) bool { return l.Name != a.Secret })
		if slices.ContainsFunc(logins, func(l Login) bool { return a.tab.secrets.Redact(l.Value) == l.Value }) {
			return fmt.Errorf("%s is unset, or too short to be kept hidden: the owner must give it at least 8 characters", a.Secret)
		}
		return a.script(ctx, "password", logins, a.Secret, a.scope.Remedy("login"))
	case a.Action == "press" && keys[a.Text] == "":
		return errors.New("text must be Enter, Tab, Escape, PageUp, PageDown or an arrow such as ArrowUp")
	case a.Ref != 0 || a.Action == "type" || a.Action == "select":
		if err := a.script(ctx, a.Action, a.Text); err != nil {
			return err
		}
	}
	if a.Action == "press" {
		return chromedp.Do(ctx, chromedp.KeyEvent(keys[a.Text]))
	}
	return nil
}

func (a action) open(ctx context.Context) error {
	if scheme, _, _ := strings.Cut(strings.ToLower(a.Text), "://"); scheme != "http" && scheme != "https" {
		return errors.New("text must be a URL that starts with http:// or https://. To see a file, serve its folder with a background command")
	}
	switch loaded, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: a.Text}); {
	case err != nil, loaded.IsDownload, loaded.ErrorText == "":
		return err
	case strings.Contains(loaded.ErrorText, "ACCESS_DENIED"):
		return fmt.Errorf("it leads to an address that is not public, which takes a grant. %s", a.scope.Remedy("net"))
	default:
		return fmt.Errorf("the page did not load: %s", loaded.ErrorText)
	}
}

func (a action) click(ctx context.Context) error {
	if err := a.script(ctx, "click"); err != nil {
		return err
	}
	box, err := chromedp.Call(ctx, dom.GetContentQuads, dom.GetContentQuadsParams{BackendNodeID: a.Ref})
	if err != nil || len(box.Quads) == 0 {
		return cmp.Or(err, errors.New("it is not visible"))
	}
	corners := box.Quads[0]
	return chromedp.Do(ctx, chromedp.MouseClickXY((corners[0]+corners[4])/2, (corners[1]+corners[5])/2))
}

//go:embed element.js
var elementScript string

// script runs a step of element.js on the ref, in a world of its own, which the page's scripts cannot alter.
func (a action) script(ctx context.Context, step string, args ...any) error {
	stored, _ := a.tab.refs.Load(a.Ref)
	frame, shown := stored.(cdp.FrameID)
	world, err := chromedp.Call(ctx, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: frame, WorldName: "justin"})
	node, gone := chromedp.Call(ctx, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: a.Ref, ExecutionContextID: world.ExecutionContextID})
	if !shown || err != nil || gone != nil {
		return fmt.Errorf("ref %d is not on this page: read it, and give a number from there", a.Ref)
	}
	on := func(call *runtime.CallFunctionOnParams) { call.ObjectID = node.Object.ObjectID }
	refusal, err := chromedp.Run(ctx, chromedp.CallFunctionOn[string](elementScript, on, step, args))
	if refusal != "" {
		err = errors.New(clip.Line(a.tab.secrets.Redact(refusal), 2000))
	}
	return err
}

// drain takes Chromium's finished files that match a pattern, and then removes them. It follows no link out of dir.
func drain(dir, pattern string, take func(root *os.Root, name string)) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	names, err := fs.Glob(root.FS(), pattern)
	for _, name := range names {
		if filepath.Ext(name) != ".crdownload" && !strings.Contains(name, "/.") {
			take(root, name)
			err = cmp.Or(root.Remove(name), err)
		}
	}
	return err
}

// save copies a download to the workspace.
func (a action) save(root *os.Root, name string) (string, error) {
	data, err := disk.Read(root, name, fileLimit)
	if err != nil {
		return "", fmt.Errorf("it is no readable file of up to %d MiB", fileLimit>>20) // err names it, and a name may hold a secret
	} else if a.holdsSecret(name + data) {
		return "", errors.New("it holds a secret")
	}
	return a.keep(filepath.Base(name), []byte(data))
}

// keep returns the whole path, as a relative one may start in a checkout.
func (a action) keep(name string, data []byte) (string, error) {
	path, err := a.scope.Mindset.Workspace.SaveAttachment(name, bytes.NewReader(data))
	return filepath.Join(a.scope.Mindset.Workspace.Dir(), path), err
}

func (a action) holdsSecret(text string) bool {
	return slices.ContainsFunc(a.logins, func(l Login) bool { return l.Value != "" && strings.Contains(text, l.Value) })
}

// screenshot is refused while a secret is anywhere in the page, since a picture cannot be redacted.
func (a action) screenshot(ctx context.Context) (turn.Result, error) {
	all, err := chromedp.Call(ctx, domsnapshot.CaptureSnapshot, domsnapshot.CaptureSnapshotParams{ComputedStyles: []string{}})
	if err != nil || slices.ContainsFunc(all.Strings, a.holdsSecret) {
		return turn.Result{}, cmp.Or(err, errors.New("the page holds a secret: take the screenshot once that is sent or cleared"))
	}
	shot, err := chromedp.Call(ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{Format: "jpeg", Quality: new(int64(90))})
	if err != nil {
		return turn.Result{}, err
	}
	path, err := a.keep("screenshot.jpg", shot.Data)
	return turn.Result{Text: "Saved " + path, Media: []model.Media{{Name: filepath.Base(path), Type: "image/jpeg", Data: shot.Data}}}, err
}
