// Package spelling finds the name that was probably meant.
package spelling

import "strings"

// Nearest returns the choice that got is a slip of the hand away from, or "".
func Nearest(got string, choices []string) string {
	best, limit := "", min(len(got)/3+1, 3)
	for _, choice := range choices {
		if max(len(got)-len(choice), len(choice)-len(got)) > limit {
			continue
		}
		if d := distance(strings.ToLower(got), strings.ToLower(choice)); d <= limit {
			best, limit = choice, d-1
		}
	}
	return best
}

// distance counts the insertions, deletions and changes that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
