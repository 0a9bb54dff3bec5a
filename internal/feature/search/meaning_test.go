package search

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"
	"testing/synctest"

	"justin/internal/journal"
	"justin/internal/test/cputime"
)

// embedByWords gives the library a model to which a doctor is a GP, and returns what it is sent.
func (l *library) embedByWords() (sent *[]string) {
	sent = new([]string)
	l.embedWith(func(_ context.Context, texts []string) (vectors [][]float32, _ error) {
		if *sent = append(*sent, texts...); len(texts) > 100 {
			l.Errorf("%d texts in one request", len(texts))
		}
		for _, text := range texts {
			vector := make([]float32, 256)
			for word := range strings.FieldsSeq(strings.ReplaceAll(text, "doctor", "GP")) {
				vector[crc32.ChecksumIEEE([]byte(word))%256]++
			}
			vectors = append(vectors, vector)
		}
		return vectors, nil
	})
	return sent
}

func (l *library) embedWith(embed func(context.Context, []string) ([][]float32, error)) {
	l.index.Embedder = func(journal.Turn) Embedder { return Embedder{"test/words", embed} }
}

func TestNotesAreFoundByMeaningAndPaidForOnce(t *testing.T) {
	l := newLibrary(t)
	here, sent := l.talk("main", 0), l.embedByWords()
	memory := "- My GP is Okafor\n" + strings.Repeat("- Tea\n", 400)
	l.write("workspaces/main/MEMORY.md", memory)
	l.write("workspaces/pa/MEMORY.md", "- Another's GP")
	l.write("workspaces/main/skills/clinic/SKILL.md", "A skill's GP")
	l.finds(here, "doctor", "Okafor")
	l.write("workspaces/main/MEMORY.md", memory+"- Milk\n")
	l.finds(here, "doctor", "Okafor")
	if all := strings.Join(*sent, "\n"); strings.Count(all, "Okafor") != 1 || !strings.Contains(all, "Milk") || strings.Contains(all, "'s GP") {
		t.Errorf("sent:\n%s", all)
	}
	l.write("workspaces/main/MEMORY.md", "")
	l.finds(here, "doctor", "Nothing found")
	l.do(func(tx *journal.Tx) {
		if n := journal.Get[int](tx, "SELECT count(*) FROM search_vectors"); n != 0 {
			t.Errorf("%d deleted passages have vectors", n)
		}
	})
}

func TestAProviderThatIsDownOrSlowLeavesTheWordMatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLibrary(t)
		here := l.talk("main", 0)
		l.write("workspaces/main/MEMORY.md", "- My GP is Okafor\n")
		l.embedWith(func(context.Context, []string) ([][]float32, error) { return nil, errors.New("down") })
		l.finds(here, "GP", "Okafor")
		l.embedWith(func(ctx context.Context, _ []string) ([][]float32, error) { <-ctx.Done(); return nil, ctx.Err() })
		l.finds(here, "GP", "Okafor")
	})
}

func TestEachWordingHasItsHitsAndSkillsComeLast(t *testing.T) {
	l := newLibrary(t)
	here := l.talk("main", 0)
	l.write("workspaces/main/MEMORY.md", "- My GP is Okafor, whose surgery is behind the station\n")
	for i := range 20 {
		l.write(fmt.Sprintf("workspaces/main/notes/%d.md", i), "A family doctor in a novel")
		l.write(fmt.Sprintf("workspaces/main/skills/gp/%d.md", i), "GP GP")
	}
	l.finds(here, "family doctor | | GP", "Okafor", "novel")
	if found := l.finds(here, "GP", "skills/gp/"); !strings.HasPrefix(found, "MEMORY.md") {
		t.Errorf("memory is not first:\n%s", found)
	}
}

// BenchmarkNotes has a note of twenty lines for each day, and the question's words in one line in ten.
func BenchmarkNotes(b *testing.B) {
	things := strings.Fields("port certificate backup invoice router calendar deploy printer flight database")
	for _, days := range []int{365, 3650} {
		l := newLibrary(b)
		here := l.talk("main", 0)
		for day := range days {
			var note strings.Builder
			for i := range 20 {
				fmt.Fprintf(&note, "- Looked at the %s of host%d, and it works as it should.\n", things[(day+i)%len(things)], day*20+i)
			}
			l.write(fmt.Sprintf("workspaces/main/memory/%d.md", day), note.String())
		}
		l.finds(here, "host7", "host7")
		l.do(func(tx *journal.Tx) {
			tx.Exec("INSERT OR IGNORE INTO search_vectors SELECT digest, 'test/words', randomblob(2560) FROM search_passages")
		})
		for _, name := range []string{"words", "meaning"} {
			if name == "meaning" {
				l.embedByWords()
			}
			b.Run(fmt.Sprint(name, "/days=", days), func(b *testing.B) {
				defer cputime.Measure(b)()
				for b.Loop() {
					l.finds(here, "what was wrong with the printer?", "printer")
				}
			})
		}
	}
}
