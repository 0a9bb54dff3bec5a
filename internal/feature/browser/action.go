package browser

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"justin/internal/model"
	"justin/internal/text/clip"
	"justin/internal/tools"
	"justin/internal/turn"
)

const pageSize, fileLimit, downloadFolder = 10_000, 50 << 20, "downloads"

type request struct {
	Action string `json:"action" enum:"open read click type select press upload screenshot"`
	Ref    ref    `json:"ref,omitempty"`
	Text   string `json:"text,omitempty" jsonschema:"URL, text, option, key or path"`
	Secret string `json:"secret,omitempty" jsonschema:"Variable to type as a password"`
	Offset int    `json:"offset,omitempty"`
	Width  int64  `json:"width,omitempty" jsonschema:"Of the window"`
}

// action is one call of the tool.
type action struct {
	request
	scope  *tools.Scope
	logins []Login
	dir    string // the sandbox's
	tab    *tab
}

// keyCode is zero but for the keys that can be pressed. None could copy a secret, or alter one so that it is no longer masked.
func keyCode(key string) int {
	return map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "PageUp": 33, "PageDown": 34, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}[key]
}

func (a action) run() (turn.Result, error) {
	if err := a.do(); err != nil {
		return turn.Result{}, err
	}
	if a.tab.settle(); a.Action == "screenshot" {
		return a.screenshot()
	}
	var frames struct{ FrameTree frameTree }
	if err := a.tab.call("Page.getFrameTree", nil, &frames); err != nil {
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
	err := drain(a.dir, downloadFolder+"/*", func(root *os.Root, name string) {
		if path, err := a.save(root, name); err != nil {
			lines = append(lines, "A download was dropped: "+err.Error())
		} else {
			lines = append(lines, "Downloaded "+path)
		}
	})
	return tools.Text(strings.Join(lines, "\n"), err)
}

func (a action) do() error {
	if a.Width != 0 {
		window := params{"width": min(max(a.Width, 200), 2560), "height": 800, "deviceScaleFactor": 1, "mobile": false}
		if err := a.tab.call("Emulation.setDeviceMetricsOverride", window, nil); err != nil {
			return err
		}
	}
	switch actions := strings.Fields(reflect.TypeFor[request]().Field(0).Tag.Get("enum")); {
	case !slices.Contains(actions, a.Action):
		return fmt.Errorf("nothing was done: action must be one of %s", strings.Join(actions, ", "))
	case a.Action == "open":
		return a.open()
	case a.Action == "click":
		return a.click()
	case a.Action == "upload": // the page is given the content, as Chromium can open no file of the mindset's
		reach, err := a.scope.Reach()
		data, refusal := reach.Bytes(a.Text, fileLimit)
		if err := cmp.Or(err, refusal); err != nil {
			return err
		}
		return a.script("upload", filepath.Base(a.Text), mime.TypeByExtension(filepath.Ext(a.Text)), base64.StdEncoding.EncodeToString(data))
	case a.Action == "type" && a.Secret != "":
		logins := slices.DeleteFunc(slices.Clone(a.logins), func(l Login) bool { return l.Name != a.Secret })
		if slices.ContainsFunc(logins, func(l Login) bool { return a.tab.secrets.Redact(l.Value) == l.Value }) {
			return fmt.Errorf("%s is unset, or too short to be kept hidden: the owner must give it at least 8 characters", a.Secret)
		}
		return a.script("password", logins, a.Secret, a.scope.Remedy("login"))
	case a.Action == "press" && keyCode(a.Text) == 0:
		return errors.New("text must be Enter, Tab, Escape, PageUp, PageDown or an arrow such as ArrowUp")
	case a.Ref != 0 || a.Action == "type" || a.Action == "select":
		if err := a.script(a.Action, a.Text); err != nil {
			return err
		}
	}
	if a.Action == "press" {
		return a.press()
	}
	return nil
}

func (a action) press() error {
	key := params{"key": a.Text, "code": a.Text, "windowsVirtualKeyCode": keyCode(a.Text)}
	if a.Text == "Enter" {
		key["text"] = "\r" // which is what sends a form
	}
	return a.input("Input.dispatchKeyEvent", key, "keyDown", "keyUp")
}

// input sends an event once for each of some types.
func (a action) input(method string, event params, types ...string) error {
	for _, kind := range types {
		event["type"] = kind
		if err := a.tab.call(method, event, nil); err != nil {
			return err
		}
	}
	return nil
}

func (a action) open() error {
	if scheme, _, _ := strings.Cut(strings.ToLower(a.Text), "://"); scheme != "http" && scheme != "https" {
		return errors.New("text must be a URL that starts with http:// or https://. To see a file, serve its folder with a background command")
	}
	var loaded struct {
		IsDownload bool
		ErrorText  string
	}
	switch err := a.tab.call("Page.navigate", params{"url": a.Text}, &loaded); {
	case err != nil, loaded.IsDownload, loaded.ErrorText == "":
		return err
	case strings.Contains(loaded.ErrorText, "ACCESS_DENIED"):
		return fmt.Errorf("it leads to an address that is not public, which takes a grant. %s", a.scope.Remedy("net"))
	default:
		return fmt.Errorf("the page did not load: %s", loaded.ErrorText)
	}
}

func (a action) click() error {
	if err := a.script("click"); err != nil {
		return err
	}
	var box struct{ Quads [][8]float64 }
	if err := a.tab.call("DOM.getContentQuads", params{"backendNodeId": a.Ref}, &box); err != nil || len(box.Quads) == 0 {
		return cmp.Or(err, errors.New("it is not visible"))
	}
	corners := box.Quads[0]
	click := params{"x": (corners[0] + corners[4]) / 2, "y": (corners[1] + corners[5]) / 2, "button": "left", "clickCount": 1}
	return a.input("Input.dispatchMouseEvent", click, "mousePressed", "mouseReleased")
}

//go:embed element.js
var elementScript string

// script runs a step of element.js on the ref, in a world of its own, which the page's scripts cannot alter.
func (a action) script(step string, args ...any) error {
	var (
		world   struct{ ExecutionContextID int64 }
		element struct{ Object struct{ ObjectID string } }
		outcome struct {
			Result           struct{ Value string }
			ExceptionDetails *exception
		}
	)
	frame, shown := a.tab.refs.Load(a.Ref)
	if !shown || a.tab.call("Page.createIsolatedWorld", params{"frameId": frame, "worldName": "justin"}, &world) != nil ||
		a.tab.call("DOM.resolveNode", params{"backendNodeId": a.Ref, "executionContextId": world.ExecutionContextID}, &element) != nil {
		return fmt.Errorf("ref %d is not on this page: read it, and give a number from there", a.Ref)
	}
	err := a.tab.call("Runtime.callFunctionOn", params{"functionDeclaration": elementScript, "objectId": element.Object.ObjectID,
		"arguments": []params{{"value": step}, {"value": args}}, "returnByValue": true, "silent": true}, &outcome)
	refusal := outcome.Result.Value
	if outcome.ExceptionDetails != nil {
		refusal = outcome.ExceptionDetails.String()
	}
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
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > fileLimit {
		return "", cmp.Or(err, fmt.Errorf("it is no file of up to %d MiB", fileLimit>>20))
	}
	data, err := root.ReadFile(name)
	if err != nil || a.holdsSecret(name+string(data)) {
		return "", cmp.Or(err, errors.New("it holds a secret"))
	}
	return a.keep(filepath.Base(name), data)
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
func (a action) screenshot() (turn.Result, error) {
	var all struct{ Strings []string }
	err := a.tab.call("DOMSnapshot.captureSnapshot", params{"computedStyles": []string{}}, &all)
	if err != nil || slices.ContainsFunc(all.Strings, a.holdsSecret) {
		return turn.Result{}, cmp.Or(err, errors.New("the page holds a secret: take the screenshot once that is sent or cleared"))
	}
	var shot struct{ Data []byte }
	if err := a.tab.call("Page.captureScreenshot", params{"format": "jpeg", "quality": 90}, &shot); err != nil {
		return turn.Result{}, err
	}
	path, err := a.keep("screenshot.jpg", shot.Data)
	return turn.Result{Text: "Saved " + path, Media: []model.Media{{Name: filepath.Base(path), Type: "image/jpeg", Data: shot.Data}}}, err
}
