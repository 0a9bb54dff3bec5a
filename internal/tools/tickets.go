package tools

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/workspaces/history"
)

func (s *Scope) ticketTools() []turn.Tool {
	create := Trusted(Transactional(catalog.TicketCreate, "Give work to a mindset. It cannot see this conversation.", s.createTicket))
	if !s.Viewer.Oversees {
		create.Schema = schemaFor[createArgs]("start", "due", "priority").encoded
	}
	return []turn.Tool{
		create,
		TicketUpdate(s),
		Transactional(catalog.TicketRead, "Read a ticket or, with none, list them.", s.readTicket),
	}
}

type createArgs struct {
	Mindset  string         `json:"mindset"`
	Title    string         `json:"title"`
	Body     string         `json:"body" jsonschema:"Goal, context, and what done means"`
	After    []forum.Number `json:"after,omitempty" jsonschema:"Tickets that it waits for and gets the results of. Open those first"`
	Files    []string       `json:"files,omitempty" jsonschema:"Paths that it may read"`
	Start    string         `json:"start,omitempty" jsonschema:"later, or like 2030-01-31 09:00"`
	Due      string         `json:"due,omitempty"`
	Priority string         `json:"priority,omitempty" enum:"high low"`
}

func (s *Scope) createTicket(tx *journal.Tx, call turn.Call, a createArgs) (string, error) {
	to, err := s.assignee(tx, call.Turn, a.Mindset)
	if err != nil {
		return "", err
	}
	files, err := s.share(tx, a.Files)
	if err != nil {
		return "", err
	}
	draft := forum.Draft{Mindset: to, Title: a.Title, Brief: a.Body, After: a.After, Files: files,
		Plan: forum.Edit{Start: a.Start, Due: a.Due, Priority: a.Priority}}
	opened, err := s.Tracker.Open(tx, call.Turn, s.View(tx, call.Turn), draft)
	switch {
	case err != nil:
		return "", err
	case opened.Waiting():
		return fmt.Sprintf("ticket %d waits for %s", opened.Number, strings.Join(forum.WaitingOn(tx, opened), ", ")+s.Viewer.PlanSuffix(tx, opened)), nil
	}
	return fmt.Sprintf("ticket %d has started%s", opened.Number, s.Viewer.PlanSuffix(tx, opened)), nil
}

// TicketUpdate returns ticket_update, which by itself runs no proof.
func TicketUpdate(s *Scope) turn.Tool {
	tool := Trusted(Transactional(catalog.TicketUpdate, "Set a ticket's status, add a note, or hand over files.", s.updateTicket))
	tool.Schema = schemaFor[UpdateArgs]("title", "start", "due", "priority").encoded
	if s.Viewer.Oversees { // it talks to people itself
		tool.Schema = schemaFor[UpdateArgs]("tell", "answers").encoded
	}
	return tool
}

// UpdateArgs are the arguments of ticket_update.
type UpdateArgs struct {
	Status   string       `json:"status,omitempty" enum:"done review blocked cancelled" jsonschema:"Of these, only cancelled ends what still runs"`
	Note     string       `json:"note,omitempty" jsonschema:"The result, or what you need. On another ticket it reaches that mindset"`
	Files    []string     `json:"files,omitempty" jsonschema:"Paths for others to read"`
	Tell     string       `json:"tell,omitempty" jsonschema:"News for the person who asked, sent now"`
	Proof    string       `json:"proof,omitempty" jsonschema:"With done or review: a command that checks the work. It must exit 0"`
	Ticket   forum.Number `json:"ticket,omitempty" jsonschema:"Default: this one"`
	Answers  []string     `json:"answers,omitempty" jsonschema:"With review: buttons"`
	Title    string       `json:"title,omitempty"`
	Start    string       `json:"start,omitempty" jsonschema:"Also now"`
	Due      string       `json:"due,omitempty"`
	Priority string       `json:"priority,omitempty"`
}

func (s *Scope) updateTicket(tx *journal.Tx, call turn.Call, a UpdateArgs) (string, error) {
	if a.Proof != "" {
		return "", errors.New("a proof needs exec, and goes with done or review on your own ticket")
	}
	files, err := s.share(tx, a.Files)
	if err != nil {
		return "", err
	}
	status := strings.NewReplacer("_", " ", "canceled", "cancelled").Replace(strings.ToLower(a.Status))
	change := forum.Change{Ticket: a.Ticket, Status: chat.Status(status), Note: a.Note, Tell: a.Tell, Files: files, Answers: a.Answers}
	viewer, stands := s.View(tx, call.Turn), ""
	if edit := (forum.Edit{Title: a.Title, Start: a.Start, Due: a.Due, Priority: a.Priority}); edit != (forum.Edit{}) {
		ticket, err := viewer.Get(tx, cmp.Or(a.Ticket, forum.Of(tx, call.Turn.Conversation.ID).Number))
		if err != nil || !viewer.Oversees || tx.IsTrigger(call.Turn.Person) {
			return "", cmp.Or(err, errors.New("only a person, or the default mindset for one, can rename or plan a ticket"))
		}
		if stands, err = s.Tracker.Edit(tx, viewer, ticket, string(s.Mindset.ID), edit); err != nil || a.Status+a.Note == "" && files == nil {
			return stands, err
		}
	}
	done, err := s.Tracker.Update(tx, call.Turn, viewer, change)
	return strings.TrimSpace(stands + "\n" + done), err
}

type showArgs struct {
	Ticket forum.Number `json:"ticket,omitempty"`
	Page   int          `json:"page,omitempty"`
}

func (s *Scope) readTicket(tx *journal.Tx, call turn.Call, a showArgs) (string, error) {
	viewer := s.View(tx, call.Turn)
	if a.Ticket == 0 {
		return overview(tx, viewer, max(a.Page, 1))
	}
	ticket, err := viewer.Get(tx, a.Ticket)
	if err != nil {
		return "", err
	}
	return viewer.Describe(tx, ticket), nil
}

// overview itself says how to read on, which costs nothing on a board of one page.
func overview(tx *journal.Tx, viewer forum.Viewer, page int) (string, error) {
	text, pages := viewer.Overview(tx, page)
	switch {
	case page > max(pages, 1):
		return "", fmt.Errorf("the board ends at page %d", max(pages, 1))
	case page < pages:
		text += fmt.Sprintf("\n\nPage %d of %d. For the older ones, call ticket_read with page %d.", page, pages, page+1)
	}
	return text, nil
}

// assignee finds a mindset to which a turn may give work.
func (s *Scope) assignee(tx *journal.Tx, t journal.Turn, name string) (journal.MindsetID, error) {
	to, err := s.Roster.Find(name)
	if err != nil {
		return "", err
	}
	return to.ID, s.mayAsk(tx, t, to.ID)
}

// mayAsk refuses a turn the use of a mindset that does not serve all who are behind it.
func (s *Scope) mayAsk(tx *journal.Tx, t journal.Turn, to journal.MindsetID) error {
	for _, id := range forum.Instigators(tx, t) {
		if id != 0 && to != s.Mindset.ID && !s.Serves(tx, to, id) {
			return NotServed(to, tx.Person(id))
		}
	}
	return nil
}

// NotServed is the refusal of work for a separate agent.
func NotServed(by journal.MindsetID, person journal.Person) error {
	return fmt.Errorf("%s is a separate agent and does not work for %s: only for the owner, and for those in `allowFrom` where it answers",
		by, person.Name)
}

// share vets the paths that a mindset hands over: it must be able to read them itself.
func (s *Scope) share(tx *journal.Tx, paths []string) (files []forum.File, _ error) {
	for _, path := range paths {
		resolved, err := s.ReachIn(tx).Resolve(path)
		if err != nil {
			return nil, err
		}
		if s.Mindset.Member != 0 && s.personal(resolved) {
			return nil, fmt.Errorf("%s is private, and everyone can read a ticket: "+
				"hand over single working files, or put what is needed in the text", path)
		}
		files = append(files, forum.File(resolved))
	}
	return files, nil
}

// personal matches the mindset's notes, and its folders, whose later contents
// would be open to the ticket too.
func (s *Scope) personal(path string) bool {
	own := s.Mindset.Workspace
	name, err := filepath.Rel(own.Dir(), path)
	if err != nil || !filepath.IsLocal(name) {
		return false
	}
	info, err := os.Stat(path)
	return err != nil || info.IsDir() || slices.ContainsFunc(own.Markdown(), func(d history.Document) bool { return d.Name == name })
}
