package search

import (
	"cmp"
	"slices"
	"strings"

	"justin/internal/journal"
)

const (
	maxHits       = 8
	maxCandidates = 60
	// perConversation keeps one long thread, other than the asker's own, from filling the page.
	perConversation = 2
	inSkill         = "(f.name GLOB 'skills/*' OR f.name GLOB '.agents/*')"
)

type candidate struct {
	passage
	id    int64
	score float64 // below zero; the lowest is best
}

// candidates returns the best passages that the asker may see. It leaves out what
// their model has before it already, its question above all. A ticket or a note
// counts for more than talk, since it says how something ended, and a skill for far less.
func (a Asker) candidates(tx *journal.Tx, phrases []string, files []fileID) []candidate {
	hidden, args := a.Viewer.HidesSQL("c.id",
		strings.Join(phrases, " OR "), journal.JSON(&files), a.From.Audience, a.From.Mindset, a.From.ID, maxCandidates, a.Reminded, a.everyMindset)
	return journal.All(tx, func(c *candidate) []any {
		return []any{&c.id, &c.file, &c.ticket, &c.entry, &c.conversation, &c.part, &c.score}
	}, `SELECT p.id, file, ticket, entry, conversation, part, bm25(search_words, 2, 1) * iif(entry, 1, iif(`+inSkill+`, 0.25, 1.5)) AS score
		FROM search_words CROSS JOIN search_passages p ON p.id = search_words.rowid LEFT JOIN conversations c ON c.id = conversation
		LEFT JOIN search_files f ON f.id = file
		WHERE search_words MATCH ?1 AND CASE
			WHEN file THEN file IN (SELECT value FROM json_each(?2))
			WHEN audience NOT IN (0, ?3) THEN false
			WHEN entry THEN (mindset = ?4 OR ?8) AND (c.id != ?5 OR entry < segment OR ?7) AND NOT `+hidden+`
			ELSE c.id != ?5 AND NOT `+hidden+` END
		ORDER BY score, p.id DESC LIMIT ?6`, args...)
}

// rank picks the hits. BM25 alone lets one word that is repeated beat several
// that each appear once, so a score is multiplied by how many phrases are there.
func rank(tx *journal.Tx, candidates []candidate, phrases []string, here journal.ConversationID, limit int) (hits []passage) {
	ids := make([]int64, len(candidates))
	for i, c := range candidates {
		ids[i] = c.id
	}
	held := map[int64]float64{}
	const holding = "SELECT rowid FROM search_words WHERE search_words MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"
	for _, phrase := range phrases {
		for _, id := range journal.Column[int64](tx, holding, phrase, journal.JSON(&ids)) {
			held[id]++
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.score*held[a.id], b.score*held[b.id]) })

	taken := map[journal.ConversationID]int{}
	for _, c := range candidates {
		if c.entry != 0 && c.conversation != here {
			taken[c.conversation]++
		}
		if len(hits) < limit && (c.entry == 0 || taken[c.conversation] <= perConversation) {
			hits = append(hits, c.passage)
		}
	}
	return hits
}

// fuse makes one page of several, by reciprocal rank. It falls off steeply, so
// that a ticket, which only words can find, is not buried by notes that are on two.
// What is nearest in meaning counts half, since a weak model would push out good word matches.
func fuse(pages [][]passage, nearest []passage) (all []passage) {
	scores := map[passage]float64{}
	weights := append(slices.Repeat([]float64{1}, len(pages)), 0.5)
	for n, page := range append(pages, nearest) {
		for i, p := range page {
			if scores[p] += weights[n] / float64(i+3); !slices.Contains(all, p) {
				all = append(all, p)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b passage) int { return cmp.Compare(scores[b], scores[a]) })
	return all[:min(len(all), maxHits)]
}
