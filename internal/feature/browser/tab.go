package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	ax "github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"justin/internal/secret"
	"justin/internal/text/clip"
)

// tab is a conversation's page.
type tab struct {
	ctx      context.Context
	close    context.CancelFunc
	idle     *time.Timer
	secrets  *secret.Redactor
	console  sync.Once
	refs     sync.Map    // the frame of each node that the model was shown
	fetching sync.Map    // the IDs of requests
	notes    chan string // for the next result
}

func newTab(browser context.Context, secrets *secret.Redactor) *tab {
	t := &tab{secrets: secrets, notes: make(chan string, 20)}
	t.ctx, t.close = chromedp.NewContext(browser, chromedp.WithListener(t.observe))
	t.idle = time.AfterFunc(idleLimit, t.close)
	return t
}

// observe must not wait, as no answer from Chromium arrives meanwhile.
func (t *tab) observe(event any) {
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if slices.Contains([]network.ResourceType{"Document", "Script", "Stylesheet", "XHR", "Fetch"}, e.Type) {
			t.fetching.Store(e.RequestID, true)
		}
	case *network.EventLoadingFinished:
		t.fetching.Delete(e.RequestID)
	case *network.EventLoadingFailed:
		t.fetching.Delete(e.RequestID)
	case *page.EventFrameNavigated:
		if e.Frame.ParentID == "" {
			t.refs.Clear() // another document may use the same numbers
		}
	case *page.EventWindowOpen:
		t.note("It asked for a new tab, whose address you can open: %s", e.URL)
	case *page.EventJavascriptDialogOpening:
		t.note("Accepted a dialog: %s", e.Message)
		go chromedp.Call(t.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true}) //nolint:errcheck // the page may be gone
	}
}

func (t *tab) watchConsole() {
	messages := chromedp.Console(t.ctx)
	go func() {
		for m, err := range messages {
			if err != nil {
				return // the tab has closed
			}
			if (m.Type == chromedp.ConsoleError || m.IsException()) && !strings.HasSuffix(m.URL, "/favicon.ico") { // which Chromium asks for by itself
				t.note("Console: %s (%s)", m.Text, m.URL)
			}
		}
	}()
}

func (t *tab) note(format string, args ...any) {
	select {
	case t.notes <- clip.Line(t.secrets.Redact(fmt.Sprintf(format, args...)), 1000):
	default:
	}
}

// settle waits until the page has fetched nothing for a moment. Some never stop.
func (t *tab) settle() {
	const quiet, limit = 250 * time.Millisecond, 8 * time.Second
	defer t.fetching.Clear()
	for start, busy := time.Now(), time.Now(); time.Since(busy) < quiet && time.Since(start) < limit && t.ctx.Err() == nil; time.Sleep(quiet / 25) {
		for range t.fetching.Range {
			busy = time.Now()
		}
	}
}

// tree returns the accessibility trees of a frame and of those inside it, a node to a line.
func (t *tab) tree(frames *page.FrameTree) string {
	tree, err := chromedp.Call(t.ctx, ax.GetFullAXTree, ax.GetFullAXTreeParams{FrameID: frames.Frame.ID})
	if err != nil || len(tree.Nodes) == 0 {
		return "A frame could not be read. It may be loading.\n"
	}
	nodes := map[ax.NodeID]*ax.Node{}
	for _, node := range tree.Nodes {
		nodes[node.NodeID] = node
	}
	var out strings.Builder
	var write func(parent *ax.Node, depth int, said string)
	write = func(parent *ax.Node, depth int, said string) {
		for _, id := range parent.ChildIDs {
			if node, line := nodes[id], t.line(nodes[id], said); line != "" {
				t.refs.Store(node.BackendDOMNodeID, frames.Frame.ID)
				fmt.Fprintf(&out, "%*s[%d] %s\n", min(depth, 12), "", node.BackendDOMNodeID, line)
				write(node, depth+1, line)
			} else if node != nil {
				write(node, depth, said)
			}
		}
	}
	fmt.Fprintf(&out, "%s %q\n", t.secrets.Redact(frames.Frame.URL+frames.Frame.URLFragment), t.text(tree.Nodes[0].Name))
	write(tree.Nodes[0], 0, "")
	for _, frame := range frames.ChildFrames {
		out.WriteString(t.tree(frame))
	}
	return out.String()
}

var (
	layoutRoles = strings.Fields("generic none paragraph LabelText MenuListPopup strong emphasis rowgroup LayoutTable LayoutTableRow StaticText LineBreak")
	states      = strings.Fields("checked pressed selected expanded disabled required invalid")
)

// line describes a node, or is empty if that would add nothing to what its parent said.
func (t *tab) line(node *ax.Node, said string) string {
	if node == nil || node.Ignored || t.text(node.Role) == "InlineTextBox" {
		return ""
	}
	role, name := t.text(node.Role), `"`+t.text(node.Name)+`"`
	if name == `""` && slices.Contains(layoutRoles, role) || role == "StaticText" && strings.Contains(said, name) {
		return ""
	}
	line := strings.TrimSuffix(strings.TrimPrefix(role+" "+name, "StaticText "), ` ""`)
	if value := t.text(node.Value); value != "" {
		line += ` = "` + value + `"`
	}
	words := []string{line}
	for _, p := range node.Properties {
		if slices.Contains(states, string(p.Name)) && t.text(p.Value) != "false" {
			words = append(words, strings.TrimSuffix(string(p.Name)+"="+t.text(p.Value), "=true"))
		}
	}
	return strings.Join(words, " ")
}

// text is a value on one line. It is redacted first, as a secret is known only while it is whole.
func (t *tab) text(v *ax.Value) string {
	if v == nil {
		return ""
	}
	text := string(v.Value)
	_ = json.Unmarshal(v.Value, &text) // what is no string stays as it is written
	return strings.Join(strings.Fields(t.secrets.Redact(text)), " ")
}
