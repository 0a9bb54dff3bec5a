package msteams

import (
	"cmp"
	"context"
	"html"
	"net/http"
	"net/url"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/rich"
	"justin/internal/chat/uplink"
	"justin/internal/lazy"
	"justin/internal/text/htmltext"
)

var (
	// structured matches HTML that says more than the text which comes with it.
	structured = lazy.Regexp(`<(a|table|li|pre|blockquote|s|strike|del)\b|line-through`)
	forwarded  = lazy.Regexp(`(?s)<blockquote[^>]*schema\.skype\.com/Forward[^>]*>(.*)</blockquote>`)
	repliedTo  = lazy.Regexp(`(?s)<blockquote[^>]*schema\.skype\.com/Reply.*?</blockquote>`)
)

// addContent reads an activity's attachments. Teams shows a bot pasted pictures
// and the files of a DM; of any other file there is only a note.
func (a *Adapter) addContent(ctx context.Context, in activity, m *chat.Message) {
	for _, f := range in.Attachments {
		content, _ := f.Content.(map[string]any)
		switch link, _ := content["downloadUrl"].(string); {
		case link != "" && f.ContentType == "application/vnd.microsoft.teams.file.download.info":
			m.Files = append(m.Files, chat.Attachment{Name: f.Name, Ref: inOneDrive + link})
		case strings.HasPrefix(f.ContentType, "image/") && uplink.Leads(f.ContentURL, a.serviceURL()):
			m.Files = append(m.Files, chat.Attachment{Name: cmp.Or(f.Name, "picture"), Ref: f.ContentURL}) // its type is only "image/*"
		case f.ContentType == "text/html":
			addHTML(ctx, rich.Text(f.Content), in.Recipient.Name, m)
		default: // a card, say, whose words are an app's
			m.Quote = rich.Lines(m.Quote, rich.Note("attachment "+cmp.Or(f.Name, f.ContentType), rich.Text(f.Content)))
		}
	}
	rich.Fill(m)
}

// addHTML takes links, tables and forwards from a message's HTML, which alone has them.
func addHTML(ctx context.Context, source, botName string, m *chat.Message) {
	source = strings.ReplaceAll(repliedTo().ReplaceAllString(source, ""), ">"+html.EscapeString(botName)+"</span>", "></span>")
	convert := func(source string) string {
		text, _, _ := htmltext.Markdown(ctx, source, nil) // without it, the plain text serves
		return strings.TrimSpace(text)
	}
	if forward := forwarded().FindStringSubmatch(source); forward != nil { // someone else's words, which must not run as a command
		m.Quote = rich.Lines(m.Quote, rich.Forward("", time.Time{}, cmp.Or(convert(forward[1]), m.Text)))
		m.Text = convert(strings.Replace(source, forward[0], "", 1))
	} else if structured().MatchString(source) && !strings.HasPrefix(m.Text, "/") {
		m.Text = cmp.Or(convert(source), m.Text)
	}
}

// channelName asks for a name that messages do not carry. Without an answer it is empty.
func (a *Adapter) channelName(ctx context.Context, place chat.Place) string {
	names, known := a.channels.get(string(place.Space))
	if !known {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		list, _ := a.call(ctx, http.MethodGet, "/teams/"+url.PathEscape(string(place.Space))+"/conversations", nil)
		names = map[chat.ChatID]string{}
		for _, c := range list.Conversations {
			names[chat.ChatID(c.ID)] = cmp.Or(c.Name, "General") // which each client shows in its own language
		}
		a.channels.put(string(place.Space), names, 5*time.Minute)
	}
	return names[place.Chat]
}
