package web_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"justin/internal/feature/web"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/internal/model"
	"justin/internal/turn"
)

func TestPDFsAndImagesComeWholeAsWhatTheyAre(t *testing.T) {
	for _, c := range []struct{ label, body, kind string }{
		{"application/pdf", "%PDF-1.7 pages", "application/pdf"},
		{"application/octet-stream", "%PDF-1.7 pages", "application/pdf"},
		{"image/jpeg", "\x89PNG\r\n\x1a\npixels", "image/png"},
	} {
		fetcher, url := site(t, document(c.label, c.body))
		got, err := fetcher.Fetch(t.Context(), url, 0)
		if len(got.Media) != 1 || got.Media[0].Type != c.kind || string(got.Media[0].Data) != c.body {
			t.Errorf("%s gave %v, %v", c.label, got, err)
		}
	}
	fetcher, url := site(t, document("application/pdf", "%PDF-"+strings.Repeat("x", 32<<20)))
	if _, err := fetcher.Fetch(t.Context(), url, 0); err == nil || !strings.Contains(err.Error(), "over 32 MB") {
		t.Errorf("a PDF that is too large gave %v", err)
	}
}

func TestAProvidersSearchIsSpentWithItsResult(t *testing.T) {
	tool := web.ProviderSearchTool(func(_ context.Context, query string) (string, model.Usage, error) {
		return "About " + query, model.Usage{Cost: 0.01, Priced: true}, nil
	})
	journaltest.Do(t, journaltest.Open(t), func(tx *journal.Tx) {
		asked := journal.Turn{Conversation: tx.AddConversation(journal.Conversation{Mindset: "main"}), Person: journal.Owner}
		result, err := tool.Run(t.Context(), turn.Call{Turn: asked, Args: []byte(`{"query":"rain"}`)})
		if err != nil || !strings.HasSuffix(result.Text, "About rain") {
			t.Errorf("got %q, %v", result.Text, err)
			return
		}
		result.Record(tx)
		if spent := tx.Spent(tx.Now().Add(-time.Hour), tx.Now().Add(time.Hour)); len(spent) != 1 || spent[0].Cost != 0.01 {
			t.Errorf("spent %v", spent)
		}
	})
}
