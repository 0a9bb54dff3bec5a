package page

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"justin/forum"
	"justin/internal/feature/search"
	"justin/internal/journal"
)

// Search is what a query has found, best first.
type Search struct {
	Query   string
	Results []Result
}

// Result is a hit with where it leads.
type Result struct {
	search.Hit
	Title, Path string
	Assignee    Mindset
	Ticket      forum.Ticket
}

// Search names the hits that the owner may read. A query such as "#12" also finds that ticket.
func (f *Frame) Search(tx *journal.Tx, query string, hits []search.Hit) Search {
	p := Search{Query: query}
	if n, err := strconv.Atoi(strings.TrimPrefix(query, "#")); err == nil {
		hits = append([]search.Hit{{Conversation: forum.Get(tx, forum.Number(n)).Conversation}}, hits...)
	}
	for _, hit := range hits {
		r := Result{Hit: hit, Title: hit.File, Path: "/memory", Assignee: f.mindset(hit.Mindset)}
		switch c, err := Readable(tx, hit.Conversation); {
		case hit.Mindset != "":
			r.Path = "/mindsets/" + url.PathEscape(string(hit.Mindset)) + "?file=" + url.QueryEscape(hit.File)
		case hit.File != "":
		case err != nil:
			continue
		default:
			r.Title, r.Path, r.Assignee, r.Ticket = nameOf(tx, c), Path(tx, c.ID), f.mindset(c.Mindset), forum.Of(tx, c.ID)
		}
		if !hit.Said.IsZero() { // the page of the thread that ends with it
			r.Path += fmt.Sprint("?before=", hit.Said.UnixMicro()+1)
		}
		p.Results = append(p.Results, r)
	}
	return p
}
