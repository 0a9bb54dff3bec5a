package board

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/feature/approvals"
	"justin/internal/feature/grants"
	"justin/internal/journal"
)

// wantedSecret is a mindset's open request for a variable that has no value yet.
type wantedSecret = approvals.Awaited[grants.Grant]

func wantedSecrets(tx *journal.Tx, keep func(wantedSecret) bool) []wantedSecret {
	return slices.DeleteFunc(approvals.Awaiting[grants.Grant](tx), func(w wantedSecret) bool { return !w.Typed || !keep(w) })
}

func secretsWantedIn(tx *journal.Tx, id journal.ConversationID) []wantedSecret {
	return wantedSecrets(tx, func(w wantedSecret) bool { return w.Conversation == id || w.ShownIn == id })
}

// takeSecret stores a value under the name that the question has, whatever the form says.
func (s *site) takeSecret(w http.ResponseWriter, r *http.Request) error {
	wanted, err := journal.View(s.Journal, func(tx *journal.Tx) []wantedSecret {
		return wantedSecrets(tx, func(w wantedSecret) bool { return w.Number == number[int64](r.PathValue("id")) })
	})
	value := strings.TrimSpace(r.PostFormValue("value"))
	switch {
	case err != nil || len(wanted) == 0:
		return cmp.Or(err, refuse("That is no longer asked for, so nothing was stored."))
	case value == "" || len(value) > grants.ValueLimit:
		return refuse("Paste a value, of up to %d KiB.", grants.ValueLimit>>10)
	}
	if err := s.board.config.GiveSecret(wanted[0].What, value); err != nil {
		return refuse("It was not granted: %s", s.Secrets.Redact(err.Error()))
	}
	return done(w, nil)
}

func (v view) secretForm(w wantedSecret) g.Node {
	return h.Form(h.ID("secret-"+decimal(w.Number)), h.Class("panel secret"), postTo(v.root+"/secrets/"+decimal(w.Number)),
		h.Div(h.Class("field"), secretField("value", w.What.What), h.Button(h.Class("primary"), g.Text("Grant"))),
		formProblem(),
		remark(g.Text("It is kept in "), code(".env"), g.Text(" as "), code(w.What.What), g.Text(" for "+w.What.Mindset+", and stays out of the conversation.")))
}
