package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/internal/secret"
)

// tab is a conversation's page.
type tab struct {
	session
	idle     *time.Timer
	secrets  *secret.Redactor
	refs     sync.Map    // the frameID of each ref that the model was shown
	fetching sync.Map    // the IDs of requests
	notes    chan string // for the next result
}

// newTab opens a blank page, and gives up when ctx ends.
func newTab(ctx context.Context, browser session, secrets *secret.Redactor) (*tab, error) {
	t := &tab{session: browser, secrets: secrets, notes: make(chan string, 20)}
	t.ctx, t.close = context.WithCancel(browser.ctx)
	t.idle = time.AfterFunc(idleLimit, t.close)
	defer context.AfterFunc(ctx, t.close)()
	var made struct {
		TargetID  string
		SessionID sessionID
	}
	// Behind another tab of its window, a page would be given no time to draw.
	if err := t.call("Target.createTarget", params{"url": "about:blank", "newWindow": true}, &made); err != nil {
		return nil, err
	}
	err := t.call("Target.attachToTarget", params{"targetId": made.TargetID, "flatten": true}, &made)
	t.id = made.SessionID
	t.tabs.Store(t.id, t)
	context.AfterFunc(t.ctx, func() {
		t.tabs.Delete(t.id)
		_ = browser.call("Target.closeTarget", params{"targetId": made.TargetID}, nil) // it may have closed itself
	})
	for _, domain := range []string{"Runtime", "Log", "Network", "Page"} {
		if err == nil {
			err = t.call(domain+".enable", nil, nil)
		}
	}
	return t, err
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

type (
	frameID string
	// ref is Chromium's number for an element.
	ref int64
)

type frame struct {
	ID, ParentID     frameID
	URL, URLFragment string
}

type frameTree struct {
	Frame       frame
	ChildFrames []frameTree
}

// node is one of an accessibility tree.
type node struct {
	NodeID            string
	ChildIDs          []string
	Ref               ref `json:"backendDOMNodeId"`
	Ignored           bool
	Role, Name, Value value
	Properties        []struct {
		Name  string
		Value value
	}
}

// tree returns the accessibility trees of a frame and of those inside it, a node to a line.
func (t *tab) tree(frames frameTree) string {
	var tree struct{ Nodes []*node }
	if err := t.call("Accessibility.getFullAXTree", params{"frameId": frames.Frame.ID}, &tree); err != nil || len(tree.Nodes) == 0 {
		return "A frame could not be read. It may be loading.\n"
	}
	nodes := map[string]*node{}
	for _, node := range tree.Nodes {
		nodes[node.NodeID] = node
	}
	var out strings.Builder
	var write func(parent *node, depth int, said string)
	write = func(parent *node, depth int, said string) {
		for _, id := range parent.ChildIDs {
			if node, line := nodes[id], t.line(nodes[id], said); line != "" {
				t.refs.Store(node.Ref, frames.Frame.ID)
				fmt.Fprintf(&out, "%*s[%d] %s\n", min(depth, 12), "", node.Ref, line)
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
	layoutRoles = []string{"generic", "none", "paragraph", "LabelText", "MenuListPopup", "strong", "emphasis", "rowgroup",
		"LayoutTable", "LayoutTableRow", "StaticText", "LineBreak"}
	states = []string{"checked", "pressed", "selected", "expanded", "disabled", "required", "invalid"}
)

// line describes a node, or is empty if that would add nothing to what its parent said.
func (t *tab) line(node *node, said string) string {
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
		if slices.Contains(states, p.Name) && t.text(p.Value) != "false" {
			words = append(words, strings.TrimSuffix(p.Name+"="+t.text(p.Value), "=true"))
		}
	}
	return strings.Join(words, " ")
}

// text is a value on one line. It is redacted first, as a secret is known only while it is whole.
func (t *tab) text(v value) string {
	return strings.Join(strings.Fields(t.secrets.Redact(v.String())), " ")
}
