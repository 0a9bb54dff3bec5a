package page

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

const (
	// Rows is about how many messages and steps one page of a thread holds.
	Rows = 120
	// excerpt is how much of a tool's arguments, or of its result, a thread shows.
	excerpt = 4000
)

// item is one thing in a timeline.
type item struct {
	position int64 // its time in microseconds
	g.Node
}

// timeline shows the page of a conversation that ends before a cursor, or its latest for 0, oldest
// first. It includes what configured jobs post there, and in #justin the owner's notices.
func (v *View) timeline(tx *journal.Tx, c journal.Conversation, before int64) g.Node {
	outputsOf := []journal.ConversationID{c.ID}
	if c.Address.Chat != "" {
		for _, other := range tx.AllAt(c.Address) {
			if other.Job != "" && other.Address == c.Address && other.VisibleTo(journal.Owner) {
				outputsOf = append(outputsOf, other.ID)
			}
		}
	}
	if c.ID == v.home {
		outputsOf = append(outputsOf, tx.FindNotices(journal.Owner))
	}
	w := tx.Window(c.ID, outputsOf, before, Rows)
	messages, causes := v.inputs(tx, w.Inputs)
	// This is the order of things within one commit.
	items := slices.Concat(messages, v.outputs(tx, c, w), v.steps(tx, c.ID, w.Steps), causes)
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.position, b.position) })
	return g.Group{
		g.If(w.Since != 0, more("?before="+decimal(w.Since), "Earlier messages")),
		g.Map(items, func(i item) g.Node { return i.Node }),
	}
}

// causeLabel says what woke a mindset when no person did. It leaves out the kinds of input that are posted as well.
func causeLabel(kind journal.InputKind) string {
	return map[journal.InputKind]string{
		journal.Start: "Work started", journal.Report: "Tickets reported back", journal.Wake: "Woken", journal.Job: "A scheduled job ran",
	}[kind]
}

func written(in journal.Input) bool {
	return (in.Kind == journal.Message || in.Details.Opens) && (in.Text != "" || len(in.Details.Files) > 0)
}

func (v *View) inputs(tx *journal.Tx, all []journal.Input) (messages, causes []item) {
	for _, in := range all {
		switch label := causeLabel(in.Kind); {
		case written(in):
			messages = append(messages, item{in.At.UnixMicro(), v.personsMessage(in, personName(tx, in.Person))})
		case label != "" && in.Text != "":
			causes = append(causes, item{in.At.UnixMicro(), h.Details(h.ID("in"+decimal(in.ID)), h.Class("step cause"),
				h.Summary(icon("next"), span(label), h.Small(v.shortTime(in.At))),
				h.Pre(g.Text(in.Text)))})
		}
	}
	return messages, causes
}

func (v *View) personsMessage(in journal.Input, name string) g.Node {
	var uploads g.Group
	for i, file := range in.Details.Files {
		uploads = append(uploads, h.A(h.Class("chip"), h.Href(v.Root+"/uploads/"+decimal(in.ID)+"/"+decimal(i)), icon("clip"), g.Text(file.Name)))
	}
	return h.Article(h.ID("in"+decimal(in.ID)), h.Class("message"),
		h.I(h.Class("avatar person"), decorative(), g.Text(fmt.Sprintf("%.1s", name))),
		h.Header(bold(name), v.shortTime(in.At)),
		h.Div(h.Class("prose"),
			g.If(in.Details.Quote != "", h.BlockQuote(g.Text(clip.Line(in.Details.Quote, 400)))),
			h.P(h.Class("typed"), g.Text(in.Text)),
			uploads))
}

func (v *View) outputs(tx *journal.Tx, c journal.Conversation, w journal.Window) (items []item) {
	for _, out := range w.Outputs {
		author := c.Mindset
		// A ticket can change hands, so the author is the mindset that made the next model call.
		if i := slices.IndexFunc(w.Callers, func(next journal.Caller) bool { return !next.At.Before(out.At) }); i >= 0 {
			author = w.Callers[i].Mindset
		}
		if out.Post != nil { // its first line says what is beside the thread
			_, out.Text, _ = strings.Cut(out.Text, "\n")
			author, out.Links = tx.Conversation(forum.Of(tx, c.ID).Opener).Mindset, nil
		}
		out.Conversation = c.ID                           // where its buttons are pressed
		progress := out.Transient && len(out.Buttons) > 0 // the steps say more
		if out.File != nil && len(out.Buttons) > 0 {
			out.File = tx.Output(out.ID).File // with its bytes, which must be read before deciding
		}
		// What is written here into another service's thread is repeated there, in the same commit.
		mirrored := slices.ContainsFunc(w.Inputs, func(in journal.Input) bool {
			return in.At.Equal(out.At) && written(in) && strings.HasSuffix(out.Text, ":** "+in.Text)
		})
		position := out.At.UnixMicro()
		if out.Transient { // a draft stays at the end, where the work is
			position = math.MaxInt64
		}
		if !progress && !mirrored && !out.Empty() {
			items = append(items, item{position, v.mindsetsMessage(out, v.mindset(author))})
		}
	}
	return items
}

func (v *View) mindsetsMessage(out journal.Output, author mindset) g.Node {
	calling := out.Mention != 0 || len(out.Buttons) > 0
	return h.Article(h.ID("out"+decimal(out.ID)), h.Class("message"+when(out.Transient, " fleeting")+when(calling, " calling")),
		avatar(author),
		h.Header(bold(author.Name), v.shortTime(out.At)),
		h.Div(h.Class("prose"), v.Markdown(out.Text), v.attachments(out)))
}

// attachments are what a mindset's message has below its text.
func (v *View) attachments(out journal.Output) g.Node {
	var file g.Node
	if out.File != nil {
		file = g.Group{
			g.If(len(out.Buttons) > 0, h.Pre(g.Text(string(out.File.Data)))), // a question that is too long for its text
			h.A(h.Class("chip"), h.Href(v.Root+"/files/"+decimal(out.ID)), g.Attr("download"), icon("clip"), g.Text(out.File.Name)),
		}
	}
	return g.Group{
		g.Map(out.Links, func(l journal.Link) g.Node { return h.A(h.Class("chip"), h.Href(v.threadURL(l.To)), g.Text(l.Label)) }),
		file,
		g.If(out.Failure != "", h.P(h.Class("problem"), g.Text("Not delivered to its service: "+out.Failure))),
		g.If(len(out.Buttons) > 0, v.buttons(out.Conversation, out.Buttons)),
	}
}

func (v *View) buttons(in journal.ConversationID, each []chat.Button) g.Node {
	return h.Form(h.Class("buttons"), postTo(v.threadURL(in)+"/commands"), g.Map(each, commandButton))
}

func commandButton(b chat.Button) g.Node {
	return h.Button(h.Name("line"), h.Value(b.Command), g.If(b.Danger, h.Class("danger")), g.Text(b.Label))
}

// steps shows the tool calls, and for each turn that has ended what it took in time and money.
func (v *View) steps(tx *journal.Tx, id journal.ConversationID, all []journal.Step) (items []item) {
	if len(all) == 0 {
		return nil
	}
	spent := budget.OfTurns(tx, id, slices.MinFunc(all, func(a, b journal.Step) int { return cmp.Compare(a.Turn, b.Turn) }).Turn)
	for _, step := range all {
		if len(step.Calls) > 0 {
			results := tx.ToolResults(id, step, excerpt)
			items = append(items, item{step.At.UnixMicro(), later(func() g.Node { return v.calls(step, results) })})
		} else if total := spent[step.Turn]; total.Calls > 0 {
			items = append(items, item{step.At.UnixMicro(), h.P(h.ID("step"+decimal(step.ID)), h.Class("receipt"), h.Title(total.String()),
				g.Text(took(step.At.Sub(step.TurnAt))+" · "+when(total.USD != 0, dollars(total.USD)+" · ")+comma(total.Tokens())+" tokens"))})
		}
	}
	return items
}

// calls shows a step's tool calls with the results that they have so far, and its cost on the first.
func (v *View) calls(step journal.Step, results []journal.ToolResult) (calls g.Group) {
	began := step.At
	for i, asked := range step.Calls {
		var output g.Node
		state, why := "waiting", ""
		if i < len(results) {
			r := results[i]
			state, why, began = took(r.At.Sub(began)), when(r.Failed, failure(r.Text)), r.At
			output = h.Pre(g.Text(r.Text), g.If(r.Cut, g.Group{g.Text("… "), link(v.Root+"/results/"+decimal(r.ID), "Show all")}))
		}
		state = when(why != "", why+" · ") + state + when(i == 0 && step.USD != 0, " · "+dollars(step.USD))
		calls = append(calls, h.Details(h.ID(fmt.Sprint("step", step.ID, "-", i)), h.Class("step call"+when(why == "failed", " failed")),
			h.Summary(icon("next"), bold(asked.Tool), span(gist(asked.Args)), h.Small(g.Text(state))),
			h.Pre(g.Text(indented(asked.Args))),
			output))
	}
	return calls
}

// failure says why a call did not succeed, by how its result begins: a person may have ended it.
func failure(result string) string {
	for _, why := range []string{"not approved", "not run", "interrupted"} {
		if strings.HasPrefix(strings.TrimPrefix(result, "error: "), why) {
			return why
		}
	}
	return "failed"
}

// gist picks the argument that says most about a call.
func gist(args string) string {
	var a struct{ Command, Path, URL, Query, Title, Status, Text string }
	_ = json.Unmarshal([]byte(args), &a) // what is not understood is still shown in full
	return clip.Line(cmp.Or(a.Command, a.Path, a.URL, a.Query, a.Title, a.Status, a.Text), 160)
}

func indented(args string) string {
	var text bytes.Buffer
	if len(args) > excerpt || json.Indent(&text, []byte(args), "", "  ") != nil {
		return clip.Middle(args, excerpt)
	}
	return text.String()
}
