// Package setup finds, makes and checks the Discord channels that a layout names.
package setup

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
	"justin/internal/chat/discord/directory"
)

// Binding is what a reference was resolved to.
type Binding struct {
	ID     api.ID                `json:"id"`
	Guild  api.ID                `json:"guild"`
	Parent api.ID                `json:"parent,omitzero"`
	Type   discordgo.ChannelType `json:"type"`
	// Made marks a channel that justin made, and People are those it let in.
	Made   bool     `json:"made,omitempty"`
	People []api.ID `json:"people,omitempty"`
}

// Channel returns as much of the channel as the binding holds.
func (b Binding) Channel() api.Channel {
	return api.Channel{ID: b.ID, Guild: b.Guild, Parent: b.Parent, Type: b.Type}
}

// Provisioner makes a bot's servers match its layout.
type Provisioner struct {
	Bindings  map[string]Binding // by reference; for the caller to store
	rest      *api.Client
	directory *directory.Directory
	log       *slog.Logger
	invited   string // the last invitation that was logged
}

// New returns a provisioner that has no bindings.
func New(client *api.Client, known *directory.Directory, log *slog.Logger) *Provisioner {
	return &Provisioner{Bindings: map[string]Binding{}, rest: client, directory: known, log: log}
}

// Result is what one pass has found.
type Result struct {
	People   []api.ID               // who are heard, the owner first
	Found    map[string]api.Channel // by reference
	Problems []chat.Finding
	// Hidden are the problems of channels that only the gateway lists, so that Check misses them.
	Hidden []chat.Finding
	// Unfinished is set by a failure that may pass, and holds nothing else up.
	Unfinished bool
}

// arrangement is one pass.
type arrangement struct {
	*Provisioner
	Result
	link  string // that invites the bot
	homes func() ([]api.Guild, error)
}

// Provision makes one pass, and no request if all is in place. It fails only if
// it cannot tell what a reference means.
func (p *Provisioner) Provision(ctx context.Context, app api.Application, layout chat.Layout) (*Result, error) {
	owner := app.OwningUser().ID
	a := &arrangement{Provisioner: p, link: invite(app.ID, layout), Result: Result{People: []api.ID{owner}, Found: map[string]api.Channel{}}}
	a.homes = sync.OnceValues(func() ([]api.Guild, error) { return p.homes(ctx, owner) })
	for _, person := range layout.People {
		if who := api.ParseID(person); who != 0 && !slices.Contains(a.People, who) {
			a.People = append(a.People, who)
		}
	}
	var missing []chat.Want
	for _, want := range layout.Channels {
		if absent, err := a.resolve(ctx, want); err != nil {
			return nil, err
		} else if absent {
			missing = append(missing, want)
		}
	}
	if err := a.createMissing(ctx, missing); err != nil {
		return nil, err
	}
	for _, want := range layout.Channels {
		if c, ok := a.Found[want.Ref]; ok && c.Hidden() {
			c.Name = plannedChannel(want.Ref).Name
			a.Hidden = append(a.Hidden, chat.Finding{Subject: "#" + c.Name, Problem: "the bot cannot view it", Fix: api.Grant(api.ViewChannel, c)})
		} else if ok && c.Name != "" {
			a.Problems = append(a.Problems, misplaced(want, c)...)
			a.prepareChannel(ctx, c, want.Bound)
		}
	}
	a.admitPeople(ctx)
	return &a.Result, nil
}

// resolve finds a reference's channel, or reports that a name is absent. A
// channel that is merely hidden is not, as it must not be made again.
func (a *arrangement) resolve(ctx context.Context, want chat.Want) (absent bool, err error) {
	ref := want.Ref
	known, remembered := a.Bindings[ref]
	which := known.ID
	if !remembered {
		which = RefID(ref)
	}
	if which != 0 {
		c, err := a.directory.LookUp(ctx, api.Brief, which)
		left := !chat.Transient(err) && err != nil && a.directory.Guild(known.Guild).ID == 0
		switch {
		case err == nil && a.directory.Hears(c.Guild):
			a.bind(ref, c)
			return false, nil
		case err != nil && remembered && !chat.Gone.Is(err) && !left:
			a.Found[ref] = known.Channel()
			a.failed(err, notFound(ref, err))
			return false, nil
		case chat.Transient(err):
			return false, err
		}
		delete(a.Bindings, ref)
		if RefID(ref) != 0 {
			a.Problems = append(a.Problems, notFound(ref, err))
			return false, nil
		}
	}
	homes, err := a.homes()
	c, found := a.named(want, homes)
	if found && err == nil {
		a.bind(ref, c)
	}
	return !found, err
}

func (a *arrangement) bind(ref string, c api.Channel) {
	a.Found[ref] = c
	if _, remembered := a.Bindings[ref]; remembered {
		return
	}
	// The topic, unlike a mark, is in place from the moment that a channel is made.
	b := Binding{ID: c.ID, Guild: c.Guild, Parent: c.Parent, Type: c.Type, Made: c.Topic == madeTopic}
	for _, o := range c.Overwrites {
		if b.Made && o.Type == discordgo.PermissionOverwriteTypeMember && o.ID != a.directory.Bot() {
			b.People = append(b.People, o.ID)
		}
	}
	a.Bindings[ref] = b
}

// failed arranges another try if that may help, and otherwise tells the owner.
func (a *arrangement) failed(err error, problem chat.Finding) {
	if chat.Transient(err) {
		a.Unfinished = true
	} else {
		a.Problems = append(a.Problems, problem)
	}
}
