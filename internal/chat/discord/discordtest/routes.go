package discordtest

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/bwmarrin/discordgo"
)

func (s *Server) route(mux *http.ServeMux) {
	mux.HandleFunc("GET /socket/", s.serveGateway)
	mux.HandleFunc("GET /files/{channel}/{message}/{n}", s.serveFile)
	for pattern, h := range map[string]handler{
		"GET /gateway":                     func(*call) any { return object{"url": "ws" + strings.TrimPrefix(s.origin, "http") + "/socket"} },
		"GET /applications/@me":            s.getApplication,
		"PUT /applications/{app}/commands": with(s.putCommands),
		"GET /users/@me":                   func(c *call) any { return userJSON(c.bot) },
		"GET /users/@me/guilds":            s.listGuilds,
		"POST /users/@me/channels":         with(s.openDM),

		"GET /guilds/{guild}":                func(c *call) any { return s.guildJSON(c.bot) },
		"GET /guilds/{guild}/members/{user}": s.getMember,
		"GET /guilds/{guild}/channels":       func(c *call) any { return s.channelsJSON(c.bot, false) },
		"POST /guilds/{guild}/channels":      with(s.createChannel),
		"GET /guilds/{guild}/threads/active": func(c *call) any { return object{"threads": s.activeJSON(c.bot)} },

		"GET /channels/{channel}":                             func(c *call) any { return s.channelJSON(c.channel) },
		"PATCH /channels/{channel}":                           with(s.editChannel),
		"PUT /channels/{channel}/permissions/{user}":          with(s.setOverwrite),
		"DELETE /channels/{channel}/permissions/{user}":       func(c *call) any { return s.setOverwrite(c, discordgo.PermissionOverwrite{}) },
		"POST /channels/{channel}/threads":                    with(s.createPost),
		"POST /channels/{channel}/messages/{message}/threads": with(s.createThread),
		"GET /channels/{channel}/threads/archived/public":     s.listArchived,
		"GET /channels/{channel}/threads/archived/private":    s.listArchived,
		"PUT /channels/{channel}/thread-members/{user}":       s.follow,

		"GET /channels/{channel}/users/@me/threads/archived/private": s.listJoined,

		"POST /channels/{channel}/typing":               func(*call) any { return nil },
		"GET /channels/{channel}/messages":              s.listMessages,
		"POST /channels/{channel}/messages":             with(s.createMessage),
		"GET /channels/{channel}/messages/{message}":    func(c *call) any { return s.messageJSON(*c.message) },
		"PATCH /channels/{channel}/messages/{message}":  with(s.editMessage),
		"DELETE /channels/{channel}/messages/{message}": func(c *call) any { s.erase(c.channel, c.message.ID); return nil },

		"POST /interactions/{id}/{token}/callback":         with(s.acknowledge),
		"PATCH /webhooks/{app}/{token}/messages/@original": with(s.followUp),
		"POST /webhooks/{app}/{token}":                     with(s.followUp),
	} {
		mux.Handle(strings.Replace(pattern, " ", " "+apiRoot, 1), s.serve(h))
	}
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Error("a token was sent with a download")
	}
	c := s.Channel(r.PathValue("channel"))
	m := c.message(r.PathValue("message"))
	if n, _ := strconv.Atoi(r.PathValue("n")); m != nil && n >= 1 && n <= len(m.Files) {
		_, _ = w.Write(m.Files[n-1].Data) // the client may have gone
	} else {
		http.NotFound(w, r)
	}
}

func (s *Server) getApplication(c *call) any {
	flags := 1 << 19 // the Message Content Intent
	if s.refusals[c.bot.ID] == 4014 {
		flags = 0
	}
	return object{"id": c.bot.ID, "flags": flags, "owner": userJSON(s.Owner), "team": nil}
}

func (s *Server) listGuilds(c *call) any {
	if s.outside[c.bot.ID] {
		return []object{}
	}
	return []object{{"id": s.Guild}}
}

func (s *Server) getMember(c *call) any {
	if u, known := s.users[c.PathValue("user")]; known && !s.outside[u.ID] {
		return s.memberJSON(u)
	}
	return notFound(discordgo.ErrCodeUnknownMember)
}

func (s *Server) openDM(c *call, body map[string]string) any {
	if _, known := s.users[body["recipient_id"]]; !known {
		return invalid("recipient_id")
	}
	return s.channelJSON(s.dm(body["recipient_id"], c.bot.ID))
}
