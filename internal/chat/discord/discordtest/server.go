// Package discordtest is a Discord for tests: one server, on loopback, with the
// REST routes, gateway events, interactions, permissions and limits that justin
// meets.
//
// A test acts as people do (Say, Post, SetTags, Press), waits for what the bot
// does without sleeping (AwaitMessage, AwaitTags) and breaks things (Inject,
// Drop, Silence). Every method may be called from any goroutine, but those that
// wait can fail the test, and so belong on the test's own.
package discordtest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat/chattest"
)

// patience only ends a test that has already failed.
const patience = 30 * time.Second

// User is a person or a bot. A bot's application has the same ID.
type User struct {
	ID, Name string
	Token    string // only a bot has one
}

// Tag is one of a forum's tags.
type Tag struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Moderated bool   `json:"moderated"`
	Emoji     string `json:"emoji_name,omitempty"`
}

// Channel is a text channel, forum, thread or DM.
type Channel struct {
	ID, Name, Topic  string
	Type             discordgo.ChannelType
	Parent, Owner    string // of a thread
	Tags             []Tag  // of a forum
	RequireTag       bool
	Overwrites       []discordgo.PermissionOverwrite
	Archived, Locked bool
	Followers        []string
	Messages         []Message

	applied    []string
	archivedAt time.Time
	last       string    // as on Discord, it may name a deleted message
	between    [2]string // a DM's person and bot
}

// Message is a message as it now stands.
type Message struct {
	ID, Channel, Text string
	Author            User
	Files             []File
	Buttons           []Button
	// Pings lists the users and roles that it has notified, and "everyone".
	Pings []string
	// Fetched says that Discord has fetched an address in its text, at any time.
	Fetched   bool
	Edited    bool
	RepliesTo string                 // a message's ID
	Forwards  string                 // a message's text
	Card      discordgo.MessageEmbed // a forwarded embed, if it has a type
	Type      discordgo.MessageType
	Webhook   bool
	Fields    map[string]any // further ones, as Discord writes them
}

// File is an attachment.
type File struct {
	Name string
	Data []byte
}

// Button is a button on a message.
type Button struct {
	Label   string `json:"label"`
	Command string `json:"custom_id"`
}

// Server is Discord with one server on it, which has an owner and a bot but no
// channels. The owner also owns every bot's application.
type Server struct {
	// URL is the REST API's root.
	URL        string
	Guild      string
	Owner, Bot User

	t       testing.TB
	origin  string
	changes chattest.Changes
	closed  chan struct{}

	mu           sync.Mutex
	lastID       uint64
	users        map[string]User
	outside      map[string]bool     // users who are not in the server
	roles        map[string][]string // by user
	permissions  int64               // everyone's
	channels     map[string]*Channel
	nonces       map[string]Message
	commands     map[string][]*discordgo.ApplicationCommand // by bot
	interactions map[string]*Interaction                    // by token
	gateway
	traffic
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{
		t: t, closed: make(chan struct{}), permissions: everyPermission,
		users: map[string]User{}, outside: map[string]bool{}, roles: map[string][]string{}, channels: map[string]*Channel{},
		nonces: map[string]Message{}, commands: map[string][]*discordgo.ApplicationCommand{}, interactions: map[string]*Interaction{},
		gateway: gateway{heartbeat: 41250 * time.Millisecond, refusals: map[string]int{}},
	}
	s.Guild = s.newID()
	s.Owner, s.Bot = s.AddUser("owner"), s.AddBot("justin")
	mux := http.NewServeMux()
	s.route(mux)
	server := httptest.NewUnstartedServer(mux)
	s.origin = "http://" + server.Listener.Addr().String()
	s.URL = s.origin + apiRoot
	server.Start()
	t.Cleanup(func() {
		close(s.closed)
		s.Drop()
		server.Close()
	})
	return s
}

// change locks the server, and on unlocking wakes whoever waits for it to change.
func (s *Server) change() (done func()) {
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		s.changes.Announce()
	}
}

func (s *Server) look() (done func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// newID returns a snowflake. They have one length, so they compare as strings.
func (s *Server) newID() string {
	const discordEpoch = 1420070400000
	s.lastID = max(s.lastID+1, uint64(time.Now().UnixMilli()-discordEpoch)<<22)
	return strconv.FormatUint(s.lastID, 10)
}

func (s *Server) where(match func(*Channel) bool) []*Channel {
	var found []*Channel
	for _, c := range s.channels {
		if match(c) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *Channel) int { return strings.Compare(a.ID, b.ID) })
	return found
}

func (c *Channel) isThread() bool { return c.Parent != "" }
func (c *Channel) isForum() bool  { return c.Type == discordgo.ChannelTypeGuildForum }
func (c *Channel) isDM() bool     { return c.Type == discordgo.ChannelTypeDM }

func (c *Channel) message(id string) *Message {
	if i := slices.IndexFunc(c.Messages, func(m Message) bool { return m.ID == id }); i >= 0 {
		return &c.Messages[i]
	}
	return nil
}

func (c *Channel) copy() Channel {
	out := *c
	out.Tags, out.Overwrites, out.Messages = slices.Clone(c.Tags), slices.Clone(c.Overwrites), slices.Clone(c.Messages)
	return out
}
