package discordtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
)

// The gateway's opcodes.
const (
	opHeartbeat = 1
	opIdentify  = 2
	opResume    = 6
	opReconnect = 7
	opInvalid   = 9
	opHello     = 10
	opAck       = 11
)

// Ways to refuse a login, besides a close code such as 4014.
const (
	// InvalidSession answers each identify with "invalid session".
	InvalidSession = opInvalid
	// Reconnect answers an identify by asking for a reconnect, which deadlocks discordgo.
	Reconnect = opReconnect
)

// gateway never lets a session resume.
type gateway struct {
	heartbeat time.Duration
	refusals  map[string]int // by bot
	sockets   []*socket
	logins    int
	holding   bool
	held      []Event
}

type socket struct {
	*websocket.Conn
	frames   chan []byte
	bot      string // once it has logged in
	sequence int
	silent   bool
}

// Event is a gateway event that [Server.Hold] has kept back.
type Event struct {
	Name string
	data json.RawMessage
	bot  string
}

func (c *socket) send(frame object) {
	if data, err := json.Marshal(frame); err == nil && !c.silent {
		select {
		case c.frames <- data:
		default:
			c.Close() // as Discord does to a client that does not keep up
		}
	}
}

func (c *socket) dispatch(name string, data json.RawMessage) {
	c.sequence++
	c.send(object{"op": 0, "t": name, "s": c.sequence, "d": data})
}

// SetHeartbeat sets the interval that new connections are given.
func (s *Server) SetHeartbeat(interval time.Duration) {
	defer s.change()()
	s.heartbeat = interval
}

// RefuseLogin answers a bot's identifies with a close code, [InvalidSession] or
// [Reconnect]. Zero lets it in again.
func (s *Server) RefuseLogin(bot User, how int) {
	defer s.change()()
	s.refusals[bot.ID] = how
}

// Drop cuts every connection.
func (s *Server) Drop() {
	defer s.change()()
	for _, c := range s.sockets {
		c.silent = true
		c.Close()
	}
}

// Silence leaves the present connections open, but sends nothing more on them.
func (s *Server) Silence() {
	defer s.change()()
	for _, c := range s.sockets {
		c.silent = true
	}
}

// Invalidate tells every connection that its session is over, and sends it no more events.
func (s *Server) Invalidate() {
	defer s.change()()
	for _, c := range s.sockets {
		c.bot = ""
		c.send(object{"op": opInvalid, "d": false})
	}
}

// AskToReconnect tells every connection to make way for a new one.
func (s *Server) AskToReconnect() {
	defer s.change()()
	for _, c := range s.sockets {
		c.send(object{"op": opReconnect})
	}
}

// Hold keeps back the events that during causes, and returns them. They can be
// lost, or given to Emit late, twice or in another order.
func (s *Server) Hold(during func()) []Event {
	s.mu.Lock()
	s.holding, s.held = true, nil
	s.mu.Unlock()
	during()
	defer s.change()()
	s.holding = false
	return s.held
}

// Emit sends events that were held.
func (s *Server) Emit(events ...Event) {
	defer s.change()()
	for _, e := range events {
		s.emit(e)
	}
}

// Logins returns how many identifies there have been.
func (s *Server) Logins() int {
	defer s.look()()
	return s.logins
}

// Connections returns how many connections are open.
func (s *Server) Connections() int {
	defer s.look()()
	return len(s.sockets)
}

func (s *Server) emit(e Event) {
	for _, c := range s.sockets {
		if c.bot == e.bot {
			c.dispatch(e.Name, e.data)
		}
	}
}

func (s *Server) tell(bot, name string, event object) {
	data, _ := json.Marshal(event)
	if e := (Event{name, data, bot}); s.holding {
		s.held = append(s.held, e)
	} else {
		s.emit(e)
	}
}

// broadcast tells the bots that can see a channel, or with nil all in the server.
func (s *Server) broadcast(name string, about *Channel, event object) {
	for _, u := range s.users {
		if u.Token != "" && (about == nil && !s.outside[u.ID] || s.may(u.ID, about, discordgo.PermissionViewChannel)) {
			s.tell(u.ID, name, event)
		}
	}
}

func (s *Server) botWith(token string) (User, bool) {
	for _, u := range s.users {
		if u.Token != "" && u.Token == strings.TrimPrefix(token, "Bot ") {
			return u, true
		}
	}
	return User{}, false
}

func (s *Server) serveGateway(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	c := &socket{Conn: conn, frames: make(chan []byte, 1<<15)}
	go func() {
		for frame := range c.frames {
			_ = conn.WriteMessage(websocket.TextMessage, frame) // the reader meets the error too
		}
	}()
	done := s.change()
	s.sockets = append(s.sockets, c)
	c.send(object{"op": opHello, "d": object{"heartbeat_interval": s.heartbeat.Milliseconds()}})
	done()
	for {
		var frame discordgo.Event
		if conn.ReadJSON(&frame) != nil {
			break
		}
		s.obey(c, frame)
	}
	defer s.change()()
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == c })
	close(c.frames)
	conn.Close()
}

func (s *Server) obey(c *socket, frame discordgo.Event) {
	defer s.change()()
	switch frame.Operation {
	case opHeartbeat:
		c.send(object{"op": opAck})
	case opResume:
		c.send(object{"op": opInvalid, "d": false})
	case opIdentify:
		s.logins++
		var identify struct{ Token string }
		_ = json.Unmarshal(frame.RawData, &identify) // no token is a wrong token
		bot, known := s.botWith(identify.Token)
		refusal := s.refusals[bot.ID]
		if !known {
			refusal = 4004
		}
		switch refusal {
		case 0:
			s.welcome(c, bot)
		case InvalidSession, Reconnect:
			c.send(object{"op": refusal, "d": false})
		default:
			_ = c.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(refusal, ""), time.Now().Add(patience))
		}
	}
}

func (s *Server) welcome(c *socket, bot User) {
	c.bot = bot.ID
	ready := object{"user": userJSON(bot), "session_id": s.newID(), "guilds": []object{}}
	if !s.outside[bot.ID] {
		ready["guilds"] = []object{{"id": s.Guild, "unavailable": true}}
	}
	data, _ := json.Marshal(ready)
	c.dispatch("READY", data)
	if !s.outside[bot.ID] {
		data, _ = json.Marshal(s.guildJSON(bot))
		c.dispatch("GUILD_CREATE", data)
	}
}
