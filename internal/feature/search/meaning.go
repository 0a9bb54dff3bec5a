package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"justin/internal/journal"
	"justin/internal/model"
	"justin/workspaces/history"
)

const (
	// A request has so many passages, of at most so many vectors: Gemini takes 100 texts.
	perRequest, maxLines = 10, 10
	// A search embeds so many passages, and stops early once embedTime is up. The rest wait for the next.
	perSearch, embedTime, timeout = 150, 3 * time.Second, 8 * time.Second
)

// Embedder turns texts into vectors, within the budget. One without a model is none.
type Embedder struct {
	Model model.Ref
	Embed func(ctx context.Context, texts []string) ([][]float32, error)
}

// quantize makes each a unit vector with a signed byte for each dimension, and joins them.
func quantize(vectors [][]float32) (joined []byte) {
	for _, vector := range vectors {
		squares := math.SmallestNonzeroFloat64
		for _, f := range vector {
			squares += float64(f * f)
		}
		for _, f := range vector {
			joined = append(joined, byte(int8(math.Round(float64(f)*math.MaxInt8/math.Sqrt(squares)))))
		}
	}
	return joined
}

func digest(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// lines are embedded apart, since one vector for a list of unrelated facts would be near none of them.
func lines(text string) (groups []string) {
	all := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	for group := range slices.Chunk(all, (len(all)-1)/maxLines+1) {
		groups = append(groups, strings.Join(group, "\n"))
	}
	return groups
}

// match is how near a passage is to a query.
type match struct {
	passage
	query    []byte
	nearness int // of its nearest line; zero if it has no vectors yet
}

// Scan compares as the rows go by, so that a search never holds all the vectors.
func (m *match) Scan(column any) error {
	for vectors, _ := column.([]byte); len(vectors) >= len(m.query); vectors = vectors[len(m.query):] {
		sum := 0
		for i, q := range m.query {
			sum += int(int8(q)) * int(int8(vectors[i]))
		}
		m.nearness = max(m.nearness, sum, 1)
	}
	return nil
}

// byMeaning returns the passages of the files, skills apart, that are nearest to a query.
// It embeds those that are new, from the file that changed last. With an error it returns what it has.
func (x *Index) byMeaning(ctx context.Context, e Embedder, query string, files map[fileID]history.Document) (nearest []passage, _ error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	vectors, err := e.Embed(ctx, []string{query})
	if err != nil {
		return nil, err
	}
	sought, began := quantize(vectors), time.Now()
	matches, err := journal.View(x.Journal, func(tx *journal.Tx) []match {
		return journal.All(tx, func(m *match) []any { m.query = sought; return []any{&m.file, &m.part, m} },
			`SELECT file, part, (SELECT vectors FROM search_vectors v WHERE v.digest = p.digest AND model = ?) FROM search_passages p
			WHERE entry = 0 AND file IN (SELECT f.id FROM json_each(?) JOIN search_files f ON f.id = value WHERE NOT `+inSkill+`)`,
			e.Model, journal.JSON(new(slices.Collect(maps.Keys(files)))))
	})
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(a.nearness-b.nearness, int(b.file-a.file)) }) // the new ones first
	for batch := range slices.Chunk(matches[:min(len(matches), perSearch)], perRequest) {
		if err == nil && batch[0].nearness == 0 && time.Since(began) < embedTime {
			err = x.embed(ctx, e, batch, files)
		}
	}
	slices.SortFunc(matches, func(a, b match) int { return b.nearness - a.nearness })
	for i := 0; i < min(len(matches), maxCandidates) && matches[i].nearness > 1; i++ {
		nearest = append(nearest, matches[i].passage)
	}
	return nearest, err
}

// embed stores and compares the vectors of those matches that have none.
func (x *Index) embed(ctx context.Context, e Embedder, batch []match, files map[fileID]history.Document) error {
	texts, request := make([]string, len(batch)), []string{}
	for i, m := range batch {
		if m.nearness == 0 {
			text, _ := files[m.file].Text()
			texts[i] = partOf(text, m.part).text
		}
		request = append(request, lines(texts[i])...)
	}
	vectors, err := e.Embed(ctx, request)
	if err != nil {
		return err
	}
	return x.Journal.Update(func(tx *journal.Tx) {
		for i, text := range texts {
			if count := len(lines(text)); count > 0 {
				own := quantize(vectors[:count])
				vectors, _ = vectors[count:], batch[i].Scan(own)
				tx.Exec("INSERT OR REPLACE INTO search_vectors VALUES (?, ?, ?)", digest(text), e.Model, own)
			}
		}
	})
}
