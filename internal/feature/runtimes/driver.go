package runtimes

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"justin/internal/journal"
	"justin/internal/lazy"
	"justin/internal/model"
	"justin/internal/text/clip"
	"justin/internal/turn"
)

const (
	// watchTool stands in the transcript for what the agent does by itself. Its first call, whose
	// ID begins with handover, sends the prompt. So the inputs and the session are committed before any effect.
	watchTool, handover = "agent", "prompt_"
	// excerpt is how much of the agent's own commands and output is journalled, in bytes.
	excerpt = 2000
)

// ours matches the titles that agents give to calls of justin's tools.
var ours = lazy.Regexp(`^(justin: |justin_|mcp__justin__)|\(justin MCP Server\)$`)

// event is something from the agent. One field is set.
type event struct {
	update *update
	call   *step
	ending *ending
}

// update is what justin reads of any session update.
type update struct {
	SessionUpdate, ToolCallID, Title, Status string
	Content                                  struct{ Text string }
	RawInput, RawOutput                      json.RawMessage
	Cost                                     *acp.Cost
}

type ending struct {
	acp.PromptResponse
	err error
}

// step is a use of a tool, with what the agent said before.
type step struct {
	text, tool, args      string
	result                chan model.Message // for justin's tools
	abandoned             <-chan struct{}    // closed once the agent no longer waits for the result
	title, status, output string             // for the agent's own
}

// driver is the agent as one turn's model.
type driver struct {
	agent
	run // zero unless the agent runs
}

// run is what the turn knows of one process, which gets one prompt.
type run struct {
	p       *process
	mark    mark
	prompt  []acp.ContentBlock
	text    string
	current *step
	queue   []*step
	actions map[string]*step
	cost    *acp.Cost
	ending  *ending
}

// Window only bounds what the journal loads for a turn. The agent keeps its own context.
func (*driver) Window() int { return 200_000 }

// Complete returns the agent's next step. Whatever it must be told in mid-prompt,
// it is told as after a crash: it is stopped, and its session resumed.
func (d *driver) Complete(ctx context.Context, r model.Request) (response model.Response, err error) {
	offered := slices.DeleteFunc(slices.Clone(r.Tools), func(t model.Tool) bool { return t.Name == watchTool })
	if len(offered) == len(r.Tools) {
		// The turn wants notes, which only a new session will read. As one line, no part of them passes for a fact to save.
		return model.Response{Message: model.Message{Text: strings.ReplaceAll(clip.Middle(transcribe(r.Messages), historyLimit/4), "\n", " ")}}, nil
	}
	if !d.goesOn(r.Messages[len(r.Messages)-1]) {
		response.Usage = d.stop()
		err = d.begin(ctx, r, offered)
		response.Message = d.message("", model.Call{ID: model.CallID(handover + rand.Text()), Tool: watchTool, Args: `{"command":"is starting"}`})
		return response, err
	}
	if err := d.readUntil(ctx, func() bool { r.OnText(d.text); return len(d.queue) > 0 }); err != nil {
		return response, err
	}
	if len(d.queue) == 0 {
		if err = d.ending.err; err == nil && d.text == "" && d.current == nil {
			err = fmt.Errorf("%s gave an empty answer (%s)", d.Name, d.ending.StopReason)
		}
		response.Message, response.Truncated = d.message(cmp.Or(d.text, "NO_REPLY")), d.ending.StopReason == acp.StopReasonMaxTokens
		response.Usage = d.stop()
		return response, err
	}
	d.current, d.queue = d.queue[0], d.queue[1:]
	response.Message = d.message(d.current.text, model.Call{ID: model.CallID(rand.Text()), Tool: d.current.tool, Args: d.current.args})
	return response, nil
}

// goesOn reports whether the prompt can go on, and if so gives the agent the result that it waits for.
func (d *driver) goesOn(last model.Message) bool {
	if d.p == nil || last.Role != model.Result || d.startDir() != d.p.dir {
		return false
	}
	if d.current == nil || d.current.result == nil {
		return true
	}
	select {
	case d.current.result <- last:
		return true
	case <-d.current.abandoned:
		return false
	}
}

func (d *driver) message(text string, calls ...model.Call) model.Message {
	data, _ := json.Marshal(d.mark) // strings always encode
	return model.Message{Text: text, Calls: calls, Native: &model.Native{Issuer: d.Ref(), Data: data}}
}

// watch is the [watchTool].
func (d *driver) watch(ctx context.Context, _ turn.Call) (turn.Result, error) {
	p, prompt, s := d.p, d.prompt, d.current
	switch {
	case p == nil:
		return turn.Result{}, errors.New("interrupted")
	case s == nil:
		go func() {
			var e event
			p.scope.During(func() { e.ending = p.ask(context.WithoutCancel(ctx), prompt) })
			p.events <- e
		}()
		d.prompt = nil
		return turn.Result{Text: "started"}, nil
	}
	err := d.readUntil(ctx, func() bool { return s.status == "completed" || s.status == "failed" || len(d.queue) > 0 })
	return turn.Result{Text: s.output + "\n[" + cmp.Or(s.status, "pending") + "]"}, err
}

// readUntil takes in events until a condition holds or the prompt ends.
func (d *driver) readUntil(ctx context.Context, holds func() bool) error {
	for !holds() && d.ending == nil {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case e := <-d.p.events:
			if d.ending = e.ending; e.call != nil {
				d.enqueue(e.call)
			} else if e.update != nil {
				d.hear(e.update)
			}
		}
	}
	return nil
}

func (d *driver) enqueue(s *step) { s.text, d.text, d.queue = d.text, "", append(d.queue, s) }

func (d *driver) hear(u *update) {
	d.cost = cmp.Or(u.Cost, d.cost)
	if u.SessionUpdate == "agent_message_chunk" {
		d.text += u.Content.Text
	} else if u.SessionUpdate == "tool_call" && !ours().MatchString(u.Title) {
		d.actions[u.ToolCallID] = &step{}
	}
	s := d.actions[u.ToolCallID]
	if s == nil {
		return
	}
	s.title, s.status, s.output = cmp.Or(u.Title, s.title), cmp.Or(u.Status, s.status), cmp.Or(clip.Middle(string(u.RawOutput), excerpt), s.output)
	// An action is announced before its arguments are known, under a title that says little.
	if s.tool == "" && (len(u.RawInput) > len("{}") || s.status != "" && s.status != "pending") {
		args, _ := json.Marshal(map[string]string{"command": clip.End(s.title, excerpt)}) // strings always encode
		s.tool, s.args = watchTool, string(args)
		d.enqueue(s)
	}
}

// stop ends the agent, and returns what it consumed. A prompt is cancelled first, as only its end says that.
func (d *driver) stop() []model.Usage {
	p := d.p
	if p == nil {
		return nil
	}
	defer func() { p.close(); d.run = run{} }()
	if d.ending == nil && d.prompt == nil {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		go func() {
			_ = p.conn.SendNotification(ctx, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: p.session})
		}()
		_ = d.readUntil(ctx, func() bool { return false }) // a stuck agent is ended all the same
	}
	count := func(n *int64) int { return int(max(*cmp.Or(n, new(int64)), 0)) }
	u := cmp.Or(cmp.Or(d.ending, &ending{}).Usage, &acp.Usage{})
	usage := model.Usage{Model: d.Ref(), Input: count(&u.InputTokens), Output: count(&u.OutputTokens),
		CacheRead: count(u.CachedReadTokens), CacheWrite: count(u.CachedWriteTokens)}
	if d.cost != nil && d.cost.Currency == "USD" && d.cost.Amount > 0 {
		usage.Cost, usage.Priced = d.unbilled(d.cost.Amount), true
	}
	return []model.Usage{usage}
}

// unbilled returns what is new in a session's total cost, which starts over if the agent loses count.
func (d *driver) unbilled(total float64) (cost float64) {
	_ = d.scope.Journal.Update(func(tx *journal.Tx) { // a fault ends the turn at its next commit
		if cost = total - journal.GetRecord[float64](tx, "runtime costs", string(d.p.session)); cost < 0 {
			cost = total
		}
		journal.SetRecord(tx, "runtime costs", string(d.p.session), total)
	})
	return cost
}
