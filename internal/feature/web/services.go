package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"html"
	"net/http"
	"strconv"
	"strings"
)

// Brave searches through the Brave Search API. An empty baseURL means Brave's own.
func Brave(client *http.Client, baseURL, apiKey string) *Searcher {
	// A redirect would take the key's header along to any host.
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	const checkKey = "the owner should check BRAVE_API_KEY"
	return &Searcher{
		client: &direct,
		name:   "Brave Search",
		address: strings.TrimRight(cmp.Or(baseURL, "https://api.search.brave.com"), "/") +
			"/res/v1/web/search?result_filter=web&text_decorations=false&count=" + strconv.Itoa(maxResults) + "&q=",
		header: http.Header{"X-Subscription-Token": {apiKey}},
		advice: map[int]string{
			http.StatusUnauthorized:        checkKey,
			http.StatusForbidden:           checkKey,
			http.StatusUnprocessableEntity: "use at most 50 words, or else " + checkKey,
			http.StatusPaymentRequired:     "the plan's credit is used up",
			http.StatusTooManyRequests:     "the plan's rate or monthly quota is used up",
		},
	}
}

// SearXNG searches through the instance at baseURL, which may be private.
func SearXNG(client *http.Client, baseURL string) *Searcher {
	return &Searcher{
		client:  client,
		name:    "SearXNG",
		address: strings.TrimSuffix(strings.TrimRight(baseURL, "/"), "/search") + "/search?format=json&q=",
		advice: map[int]string{
			http.StatusForbidden:       "the owner should add json to search.formats in its settings.yml",
			http.StatusNotFound:        "the owner should check its baseUrl",
			http.StatusTooManyRequests: "the owner should let this machine past its limiter",
		},
	}
}

// answer is either service's.
type answer struct {
	Brave struct {
		Results []struct {
			Title, URL, Description string
			PageAge                 string `json:"page_age"`
		}
	} `json:"web"`
	SearXNG []struct{ Title, URL, Content, PublishedDate string } `json:"results"`
	Failed  []json.RawMessage                                     `json:"unresponsive_engines"`
}

func (a answer) results() (all []result, _ error) {
	for _, r := range a.Brave.Results {
		all = append(all, result{html.UnescapeString(r.Title), r.URL, html.UnescapeString(r.Description), r.PageAge})
	}
	for _, r := range a.SearXNG {
		all = append(all, result{r.Title, r.URL, r.Content, r.PublishedDate})
	}
	if all == nil && len(a.Failed) > 0 {
		return nil, errors.New("no results, but some of its engines failed; reword the query or try again later")
	}
	return all, nil
}
