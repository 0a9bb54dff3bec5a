package msteams

import (
	"cmp"
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/rich"
	"justin/internal/lazy"
)

// activity is the Bot Framework's one kind of event, in both directions.
type activity struct {
	Type         string       `json:"type"`
	Text         string       `json:"text,omitempty"`
	TextFormat   string       `json:"textFormat,omitempty"`
	Entities     []entity     `json:"entities,omitempty"`
	Attachments  []attachment `json:"attachments,omitempty"`
	From         party        `json:"from"`
	Conversation conversation `json:"conversation"`

	ID string `json:"id,omitempty"`

	// The rest is only received.
	Name        string          `json:"name,omitempty"`
	Value       json.RawMessage `json:"value,omitempty"`
	Timestamp   time.Time       `json:"timestamp,omitzero"`
	ServiceURL  string          `json:"serviceUrl,omitempty"`
	ChannelID   string          `json:"channelId,omitempty"`
	Recipient   party           `json:"recipient,omitzero"`
	ChannelData struct {
		EventType             string
		Tenant, Team, Channel struct{ ID, Name string }
	} `json:"channelData,omitzero"`
}

type conversation struct {
	ID       string `json:"id"`
	TenantID string `json:"tenantId"`
	Name     string `json:"name,omitempty"`
	Type     string `json:"conversationType,omitempty"`
}

type party struct {
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`
	ObjectID string `json:"aadObjectId,omitempty"`
	Role     string `json:"role,omitempty"`
}

type entity struct {
	Type        string                             `json:"type"`
	Text        string                             `json:"text"`
	Mentioned   party                              `json:"mentioned"`
	QuotedReply struct{ SenderID, Preview string } `json:"quotedReply,omitzero"`
}

type attachment struct {
	ContentType string `json:"contentType"`
	ContentURL  string `json:"contentUrl,omitempty"`
	Name        string `json:"name,omitempty"`
	Content     any    `json:"content,omitempty"` // its shape depends on the type
}

// The contents of the attachments that are sent.
type (
	adaptiveCard struct {
		Type    string     `json:"type"`
		Version string     `json:"version"`
		Body    []struct{} `json:"body"`
		Actions []action   `json:"actions"`
	}
	action struct {
		Type  string `json:"type"`
		Title string `json:"title"`
		Verb  string `json:"verb"`
	}
	consentCard struct {
		Description string       `json:"description"`
		Size        int          `json:"sizeInBytes"`
		Accept      offerContext `json:"acceptContext"`
		Decline     offerContext `json:"declineContext"`
	}
	offerContext struct {
		Key string `json:"key"`
	}
	fileCard struct {
		ID   string `json:"uniqueId"`
		Type string `json:"fileType"`
	}
)

// newConversation asks for a DM.
type newConversation struct {
	Bot         party   `json:"bot"`
	Members     []party `json:"members"`
	TenantID    string  `json:"tenantId"`
	ChannelData struct {
		Tenant party `json:"tenant"`
	} `json:"channelData"`
}

func (in activity) tenant() string { return cmp.Or(in.Conversation.TenantID, in.ChannelData.Tenant.ID) }

func (p party) isPerson() bool {
	return p.ID != "" && p.Role != "bot" && !strings.HasPrefix(p.ID, "28:")
}

func (a *Adapter) self() party { return party{ID: "28:" + a.config.AppID} }

// read knows a person by their Entra object ID, which an admin can look up.
func (a *Adapter) read(in activity) chat.Message {
	m := chat.Message{
		ID:     chat.MessageID(in.ID),
		Place:  a.place(in.Conversation.ID),
		Sender: chat.User{ID: chat.UserID(cmp.Or(in.From.ObjectID, in.From.ID)), Name: in.From.Name},
		At:     in.Timestamp,
	}
	m.Place.Space, m.Place.Name = chat.SpaceID(in.ChannelData.Team.ID), cmp.Or(in.ChannelData.Channel.Name, in.Conversation.Name)
	if in.Conversation.Type == "personal" {
		m.Place.Kind = chat.Direct
	}
	if a.config.TopLevel {
		m.Place.Thread = ""
	}
	m.Opens = in.ID == string(m.Place.Thread)
	text := in.Text
	for _, e := range in.Entities {
		if e.Type == "mention" && e.Mentioned.ID == in.Recipient.ID {
			text, m.Mentioned = strings.ReplaceAll(text, e.Text, ""), true
		}
	}
	if text = quoteMarks().ReplaceAllString(text, ""); strings.TrimSpace(text) == "" { // a bare mention is still a message
		text = quoteMarks().ReplaceAllString(in.Text, "")
	}
	m.Text = strings.TrimSpace(html.UnescapeString(strings.NewReplacer("<at>", "@", "</at>", "", "&nbsp;", " ").Replace(text)))
	return m
}

// quoteMarks matches what stands in a text where a quote is shown.
var quoteMarks = lazy.Regexp(`<quoted [^<>]*>`)

// addQuote gives a reply the preview of the first message that it quotes.
func (a *Adapter) addQuote(ctx context.Context, in activity, m *chat.Message) {
	for _, e := range in.Entities {
		quote := e.QuotedReply
		if quote.SenderID == "" || quote.Preview == "" {
			continue
		}
		m.Quote = rich.Lines(quote.Preview, m.Quote)
		switch quote.SenderID {
		case in.Recipient.ID:
			m.Mentioned = true
		case in.From.ID:
			m.Quoted = m.Sender.ID
		default:
			m.Quoted = a.identify(ctx, m.Place.Chat, quote.SenderID)
		}
		return
	}
}

// identify turns the Bot Framework's ID for a person into their object ID. If
// that fails they keep the first, which no list has.
func (a *Adapter) identify(ctx context.Context, in chat.ChatID, id string) chat.UserID {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	member, _ := a.call(ctx, http.MethodGet, "/conversations/"+url.PathEscape(string(in))+"/members/"+url.PathEscape(id), nil)
	return chat.UserID(cmp.Or(member.ObjectID, id))
}
