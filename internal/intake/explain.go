package intake

import (
	"errors"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/mindsets"
)

// Verdict is what would become of a message.
type Verdict struct {
	mindsets.Route
	// Off means that nobody is heard in the place, and Heard that the sender is.
	Off, Heard   bool
	NeedsMention bool
	// Ticket is the one that lives there, whose mindset answers whatever the bindings say.
	Ticket      forum.Number
	OpensTicket bool
}

// Explain says what would become of a message, given the account's
// surroundings. It goes the way of a real one, and stores nothing.
func (d *Receiver) Explain(tx *journal.Tx, place chat.Place, sender chat.User, found chat.Surroundings) (v Verdict) {
	gate := d.gate(place.Account)
	gate.found = found
	_ = tx.Try(func() error {
		a := gate.arrive(tx, place, sender)
		v = Verdict{
			Route: a.route, Off: a.rule.Off, Heard: a.heard && !a.barred,
			NeedsMention: !a.addressed(chat.Message{}), OpensTicket: a.opensTickets(),
		}
		if a.ticket.Exists() {
			v.Mindset, v.Ticket, v.OpensTicket = a.ticket.Mindset, a.ticket.Number, false
		}
		return errors.New("only a trial")
	})
	return v
}
