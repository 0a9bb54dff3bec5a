package chattest

import (
	"slices"
	"strings"

	"justin/internal/chat"
)

func keepsStrikethrough(s *session) {
	s.needs(s.Stranger != nil) // the board takes only text and files
	s.Struck()
	s.sink.AwaitMessage(s.T, "👋 ~~Monday~~ Tuesday")
}

func marksForward(s *session) {
	s.needs(s.Forward != nil)
	got := s.heardWith(s.Forward)
	if !strings.HasPrefix(got, "\n(forwarded message"+s.ForwardTells+")\nDisk full") || !strings.Contains(got, "[Log](https://x.test/log)") {
		s.Errorf("heard %q", got)
	}
}

func hearsEachEdit(s *session) {
	s.needs(s.Stranger != nil)
	id, texts := s.hear("Monday").ID, []string{"Tuesday", "Friday"}
	for i, text := range texts {
		s.restart(func() {})
		s.Edit(id, text)
		if s.Unfurl != nil {
			s.Unfurl(id, text)
		}
		s.hear("after " + text)
		edits := s.sink.Await(s.T, "the edit", func(r Record) bool {
			return slices.ContainsFunc(r.Edited, func(m chat.Message) bool { return m.Text == text })
		}).Edited
		// A stop can come between storing an edit and confirming it. It then comes again, and changes nothing.
		for i > 0 && edits[0].ID == id && edits[0].Text == texts[i-1] {
			edits = edits[1:]
		}
		for _, m := range edits {
			if m.ID != id || m.Text != text || m.Place.Address != s.At || m.Sender.ID != s.Person {
				s.Errorf("the edit of %s to %q came as %+v", id, text, m)
			}
		}
	}
}

func hearsVote(s *session) {
	s.needs(s.Vote != nil)
	id := s.hear("a poll").ID
	s.Vote(id)
	m := s.sink.Await(s.T, "the vote", func(r Record) bool { return len(r.Messages) == 3 }).Messages[2]
	named := strings.Contains(m.Text, "option 2") || strings.Contains(m.Text, "Rice")
	if !named || m.About != id || m.ID == id || m.ID == "" || m.Place.Address != s.At || m.Sender.ID != s.Person {
		s.Errorf("the vote on %s came as %+v", id, m)
	}
}
