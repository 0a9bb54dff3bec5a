package intake

import (
	"context"
	"fmt"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/spelling"
)

// Command is something that a person can ask for without a model call, from a
// menu, by a button or by typing it.
type Command struct {
	chat.CommandSpec
	// Open lets someone who is not heard run it.
	Open bool
	// Secret keeps its answer out of the journal.
	Secret bool
	// Offered, if set, says whether there is such a command at present.
	Offered func() bool
	// Run gets one value for each of the command's Args, and answers in markdown.
	// An error is the answer instead, and takes back what the command has stored.
	Run func(tx *journal.Tx, caller Caller, args []string) (string, error)
}

// Caller is who runs a command, and where.
type Caller struct {
	Person       journal.Person // zero if they are not heard
	Identity     journal.Identity
	Name         string
	Conversation journal.Conversation
	// Typed says that the command was a message, so its answer will be one too.
	Typed bool
	// Clicked says that it may have come from a button.
	Clicked bool
	// Audience is the caller if only they will see the answer, and else everyone.
	Audience journal.PersonID
}

// Offers reports whether the command can be used at present.
func (c Command) Offers() bool { return c.Offered == nil || c.Offered() }

// typed returns the command that a message is, if it is one. It may be pasted
// as justin shows it: as code, or after the program's name.
func (rc *Receiver) typed(text string) (*Command, string) {
	text = strings.TrimSpace(text)
	if strings.Count(text, "`") == 2 && strings.HasPrefix(text, "`") && strings.HasSuffix(text, "`") {
		text = strings.Trim(text, "`")
	}
	if line, slashed := strings.CutPrefix(text, "/"); slashed {
		return rc.lookUp(strings.TrimPrefix(line, "justin "))
	}
	return nil, ""
}

// lookUp returns the command that a line begins with, or nil, and the rest of the line.
func (rc *Receiver) lookUp(line string) (*Command, string) {
	for i, command := range rc.Commands {
		rest, matched := line, true
		for word := range strings.FieldsSeq(command.Name) {
			var first string
			first, rest = nextWord(rest)
			matched = matched && strings.EqualFold(first, word)
		}
		if matched && command.Offers() {
			return &rc.Commands[i], rest
		}
	}
	first, rest := nextWord(line)
	return rc.group(strings.ToLower(first), rest), ""
}

// group returns a command that lists those which begin with a word, or nearly, if any do.
// A menu without subcommands sends just that word, and a slip in or after it must not
// be paid for, or take an invitation's code to a model.
func (rc *Receiver) group(word, rest string) *Command {
	var list strings.Builder
	path := strings.Contains(word, "/") || len(word) < 4 && rest != "" // as in "/dev is full"
	for _, command := range rc.Commands {
		name, _ := nextWord(command.Name)
		slip := !path && strings.HasPrefix(word, name[:1]) && spelling.Nearest(word, []string{name}) != ""
		if (name == word || slip) && command.Offers() {
			fmt.Fprintf(&list, "\n- `/%s`: %s", command.Name, command.Help)
		}
	}
	if list.Len() == 0 {
		return nil
	}
	answer := func(*journal.Tx, Caller, []string) (string, error) {
		return "That is not a command. Choose from:" + list.String(), nil
	}
	return &Command{CommandSpec: chat.CommandSpec{Name: word}, Run: answer}
}

func nextWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexAny(text, " \t\n"); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

const greeting = "Hello! Tell me what you need in your own words, such as \"Remind me in 20 minutes to stretch\". There are also commands.\n\n"

// runTyped answers a command in the conversation, and reports whether it was for us.
func (s sink) runTyped(tx *journal.Tx, a arrival, m chat.Message, command *Command, args string) bool {
	forUs := a.heard && (a.addressed(m) || a.known.ID != 0)
	if a.rule.Off || !forUs && !command.Open {
		return false
	}
	c := a.conversation(tx)
	in := journal.Input{Conversation: c.ID, Source: Source(m.ID), Kind: journal.Message, Person: a.person.ID, Text: "/" + command.Name}
	if args != "" && !command.Private { // whose words may be a code
		in.Text += " " + s.Secrets.Redact(args)
	}
	if repeated := tx.Record(in) == 0; repeated {
		return true
	}
	caller := a.caller(c, a.place.Kind == chat.Direct)
	caller.Typed = true
	answer := command.run(tx, caller, args)
	if m.Greet {
		answer = greeting + answer
	}
	if len(m.Files) > 0 {
		answer += "\n\nA command takes no files, so send them in a message of their own."
	}
	switch {
	case answer == "":
	case command.Secret:
		tx.SayUnstored(c.ID, answer)
	default:
		tx.Say(journal.Output{Conversation: c.ID, Text: s.Secrets.Redact(answer)})
	}
	return true
}

func (s sink) Command(_ context.Context, c chat.Command) (answer string) {
	command, args := s.lookUp(c.Line)
	if command == nil {
		return "I do not know that command."
	}
	policy := s.policyOf(s.account)
	err := s.Journal.Update(func(tx *journal.Tx) {
		switch a := policy.arrive(tx, c.Place, c.Sender); {
		case a.barred:
			answer = notShared
		case a.heard || command.Open:
			caller := a.caller(a.conversation(tx), command.Private || a.place.Kind == chat.Direct)
			caller.Clicked = !c.Written
			answer = command.run(tx, caller, args)
		default:
			a.noteSender(tx)
			answer = "You are not someone I listen to here."
		}
	})
	if err != nil {
		return "That was not done: " + err.Error()
	}
	return s.Secrets.Redact(answer)
}

func (a arrival) caller(c journal.Conversation, private bool) Caller {
	caller := Caller{Identity: a.identity(a.sender), Name: a.sender.Name, Conversation: c}
	if a.heard {
		caller.Person = a.person
	}
	if private {
		caller.Audience = caller.Person.ID
	}
	return caller
}

func (c *Command) run(tx *journal.Tx, caller Caller, line string) (answer string) {
	if len(c.Args) == 0 && line != "" {
		return fmt.Sprintf("That was not done: `/%s` takes no words after it. Send it alone, or leave out the slash to write to me.", c.Name)
	}
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		if i < len(args)-1 {
			args[i], line = nextWord(line)
		} else {
			args[i] = line
		}
		if arg.Required && args[i] == "" {
			return fmt.Sprintf("`/%s` needs `%s`: %s", c.Name, arg.Name, arg.Help)
		}
	}
	err := tx.Try(func() (err error) {
		answer, err = c.Run(tx, caller, args)
		return err
	})
	if err != nil {
		return "That was not done: " + err.Error()
	}
	return answer
}

// clickGap outlasts a double click, and is too short for reading a question.
const clickGap = 2 * time.Second

// Debounce refuses a click that closely follows a decision in the same
// conversation: by then another question may have moved under the pointer.
// A typed command names its question, and so cannot miss.
func (c Caller) Debounce(tx *journal.Tx, question string) error {
	const scope = "decided"
	place := fmt.Sprint(c.Conversation.ID)
	last, err := time.Parse(time.RFC3339Nano, tx.Mark(scope, place))
	if err == nil && c.Clicked && tx.Now().Sub(last).Abs() < clickGap {
		return fmt.Errorf("it came right after another decision, like a double click. %s is still open: read it, and decide again", question)
	}
	tx.SetMark(scope, place, tx.Now().Format(time.RFC3339Nano))
	return nil
}
