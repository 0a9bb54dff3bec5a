package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model"
)

// stop ends whatever people can see running where they are, whichever bot or job it belongs to.
func (c commands) stop(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	if args[0] != "" && !strings.EqualFold(args[0], "all") {
		return "", errors.New("`/stop` takes only `all`. Send it alone to stop me, or leave out the slash to ask me to stop something else")
	}
	var stopped bool
	var running []forum.Ticket
	for _, there := range sharingPlace(tx, caller.Conversation) {
		// What earlier turns have left running is stopped only between turns.
		if tx.Stop(there) || c.stopBackground(tx, there) {
			stopped = true
		}
		running = append(running, forum.Running(tx, there)...)
	}
	answer := "Nothing is running here."
	if stopped {
		answer = "Stopped."
	}
	switch {
	case len(running) == 0:
		return answer, nil
	case args[0] == "":
		answer += " Work goes on in the tickets that were opened from here, and `/stop all` stops those too:"
		return answer + c.list(tx, caller, running), nil
	}
	for _, t := range running {
		c.tracker.Halt(tx, t, fmt.Sprintf("Stopped by %s. Write here, or tag it `todo`, to have it go on.", caller.Person.Name))
		c.stopBackground(tx, t.Conversation)
	}
	c.tracker.ReviewIfIdle(tx, caller.Conversation.ID)
	return "Stopped, and these are now `blocked`:" + c.list(tx, caller, running), nil
}

// sharingPlace lists the conversations that share one's place, itself included.
func sharingPlace(tx *journal.Tx, own journal.Conversation) []journal.ConversationID {
	ids := []journal.ConversationID{own.ID}
	if own.Address.Chat == "" {
		return ids
	}
	for _, other := range tx.AllAt(own.Address) {
		if other.ID != own.ID && (own.Kind != chat.Direct || other.Address == own.Address) {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

// list names the first of some tickets, so that a busy board does not flood the channel.
func (c commands) list(tx *journal.Tx, caller intake.Caller, tickets []forum.Ticket) (text string) {
	const most = 25
	viewer := c.viewer(tx, caller)
	for i, t := range tickets {
		if i == most {
			return text + fmt.Sprintf("\n- and %d more", len(tickets)-most)
		}
		if viewer.Hides(tx, t.Conversation) {
			text += fmt.Sprintf("\n- #%d", t.Number)
		} else {
			text += "\n- " + viewer.Title(tx, t)
		}
	}
	return text
}

// forgetScope marks the conversations that were started afresh during a turn.
const forgetScope = "forget"

func (c commands) fresh(tx *journal.Tx, caller intake.Caller, _ []string) (string, error) {
	id := caller.Conversation.ID
	answer := "Starting afresh: I no longer see what was said here. Memory, tickets and reminders stay."
	tx.Forget(id)
	if tx.Stop(id) {
		journal.SetRecord(tx, forgetScope, fmt.Sprint(id), tx.Conversation(id).Progress.Stop)
		answer = "Stopped. " + answer
	}
	return answer, nil
}

// forgetAfterTurn also forgets what a stopped turn writes on its way out, which
// may be the results of calls that are forgotten already.
func forgetAfterTurn(tx *journal.Tx, turn journal.Turn, end *journal.Ending) {
	if end.Outcome != journal.Halted {
		return
	}
	key := fmt.Sprint(turn.Conversation.ID)
	if turn.ID <= journal.GetRecord[journal.TurnID](tx, forgetScope, key) {
		tx.Forget(turn.Conversation.ID)
	}
	tx.SetMark(forgetScope, key, "")
}

func (c commands) model(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	here, name, aliases := caller.Conversation, strings.ToLower(args[0]), c.setup.Aliases()
	switch {
	case name == "":
		lines := []string{"The model here is " + c.modelIn(here) +
			". `/model provider/id` changes it for this conversation, and `/model reset` changes it back."}
		for _, alias := range slices.Sorted(maps.Keys(aliases)) {
			lines = append(lines, fmt.Sprintf("- `%s` is `%s`", alias, aliases[alias]))
		}
		return strings.Join(lines, "\n"), nil
	case !caller.Person.Admin():
		return "", errAdminsOnly
	case aliases[name] == "" && (name == "reset" || name == "default"):
		here.Model = ""
	case len(strings.Fields(name)) > 1:
		return "", errors.New("a model's name has no spaces: write it as provider/id")
	default:
		here.Model = cmp.Or(aliases[name], model.Ref(args[0]))
		if provider, id, ok := strings.Cut(string(here.Model), "/"); ok {
			here.Model = model.Ref(strings.ToLower(provider) + "/" + id)
		}
		if _, err := c.Settings().Model(context.Background(), here.Mindset, here.Model); err != nil {
			return "", err
		}
	}
	tx.SetModel(here.ID, here.Model, here.Effort)
	return "From the next turn, the model here is " + c.modelIn(here) + ".", nil
}

const efforts = "off, low, medium, high, max or reset"

func (c commands) think(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	here, effort, own := caller.Conversation, model.Effort(strings.ToLower(args[0])), c.here(tx, caller).Effort
	switch {
	case effort == "":
		return fmt.Sprintf("The effort here is `%s`. To change it, follow `/think` with %s.", cmp.Or(here.Effort, own), efforts), nil
	case !caller.Person.Admin():
		return "", errAdminsOnly
	case effort == "reset" || effort == "default":
		effort = ""
	case !slices.Contains(model.Efforts(), effort):
		return "", errors.New("`/think` takes only " + efforts + ". Send your question as a message of its own")
	}
	tx.SetModel(here.ID, here.Model, effort)
	return fmt.Sprintf("From the next turn, the effort here is `%s`.", cmp.Or(effort, own)), nil
}

func (c commands) modelIn(here journal.Conversation) string {
	if here.Model != "" {
		return fmt.Sprintf("`%s`, chosen for this conversation", here.Model)
	}
	if own := c.setup.ModelOf(here.Mindset); own != "" {
		return fmt.Sprintf("`%s`", own)
	}
	return "whichever a local Ollama offers"
}

// stopBackground ends what a conversation's turns have left running, and reports whether there was any.
func (c commands) stopBackground(tx *journal.Tx, id journal.ConversationID) bool {
	stopped := c.Stop(tx, assistant.WorkFilter{Conversation: id})
	if stopped {
		c.tracker.ReviewIfIdle(tx, id)
	}
	return stopped
}
