package page

import (
	"cmp"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/journal"
	"justin/scheduler"
)

const remindersShown = 500

// Reminders shows the owner's reminders, and the configured jobs.
func Reminders(v *View, tx *journal.Tx) (g.Node, error) {
	all, jobs := scheduler.List(tx, journal.Owner), scheduler.Declared(tx)
	shown := all[:min(len(all), remindersShown)]
	set := rows(g.Map(shown, func(r scheduler.Reminder) g.Node { return v.reminderRow(tx, r) }))
	if len(all) == 0 {
		set = blank("No reminders", g.Text("Say “remind me in 80 days to renew the certificate” in any thread, and it comes back there."))
	}
	return g.Group{titleBar("Reminders"), sheet(
		set,
		g.If(len(all) > len(shown), remark(g.Text(comma(len(all)-len(shown))+" more come later."))),
		g.If(len(jobs) > 0, g.Group{heading("Jobs from justin.yaml"), rows(g.Map(jobs, v.jobRow))}))}, nil
}

func (v *View) reminderRow(tx *journal.Tx, r scheduler.Reminder) g.Node {
	id, cancelled := decimal(r.ID), slices.ContainsFunc(v.acts, func(a Act) bool { return a.Reminder == r.ID })
	c := tx.Conversation(r.Conversation)
	who, where := personName(tx, r.Person), link(v.Root+Path(tx, c.ID), nameOf(tx, c))
	return later(func() g.Node { // its times are read from the zone's file
		return h.Li(h.ID("reminder-"+id), g.If(cancelled, h.Class("going")),
			avatar(v.mindset(c.Mindset)),
			h.Div(h.B(plain(r.Text, 300)), h.Small(g.Text(r.When()+" · "+who+", in "), where), v.ruleChips(r)),
			// A cancelled one keeps its place for now, so that a second click lands on nothing.
			h.Form(postTo(v.Root+"/reminders/"+id+"/cancel"), h.Button(named("Cancel reminder "+id), g.If(cancelled, h.Disabled()), g.Text("Cancel"))))
	})
}

func (v *View) jobRow(r scheduler.Reminder) g.Node {
	next := "Finished"
	if !r.Next.IsZero() {
		next = r.When()
	}
	return h.Li(icon("clock"), h.Div(bold(r.Key), h.Small(g.Text(next)), v.ruleChips(r)))
}

func (v *View) ruleChips(r scheduler.Reminder) g.Node {
	return h.Footer(
		g.If(r.Failures > 0, h.Span(h.Class("chip bad"), g.Text("failed runs: "+decimal(r.Failures)))),
		g.If(r.Work || r.Task.Command != "", chip(g.Text(cmp.Or(r.Task.String(), "work")))),
		g.If(r.Paused, chip(g.Text("paused"))),
		g.If(r.Rule.Repeats(), chip(g.Text(r.Rule.Words(v.now.Location())))))
}
