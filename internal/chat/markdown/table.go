package markdown

import (
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
)

// widestGrid is about what a chat window shows of a code block without wrapping.
const widestGrid = 56

// table returns aligned columns if they are narrow enough and hold nothing to
// click, and otherwise one short list for each row.
func (r renderer) table(t *extast.Table) string {
	if r.dialect != Plain && !r.clickable(t) {
		if grid, ok := grid(renderer{r.piece, Plain}.cells(t), t.Alignments); ok {
			return r.dialect.codeBlock("", grid)
		}
	}
	return r.records(r.cells(t))
}

func (r renderer) clickable(t *extast.Table) bool {
	for n := range descendants(t) {
		if n.Kind() == ast.KindLink || n.Kind() == ast.KindImage {
			return true
		}
	}
	rows := string(r.source[t.FirstChild().Pos():r.lineEnd(t.LastChild().Pos())])
	return strings.Contains(rows, "://") || strings.Contains(rows, "<@") || strings.Contains(rows, "<#")
}

// cells returns the table's rows, the header first.
func (r renderer) cells(t *extast.Table) [][]string {
	var rows [][]string
	for row := range children(t) {
		var cells []string
		end := row.Pos()
		for cell := range children(row) {
			if cell.Lines().Len() == 0 {
				break
			}
			source := cell.Lines().At(0)
			end = source.Stop
			if r.dialect.keepsSource() {
				cells = append(cells, r.cellText(defuse(r.dialect.escape(string(source.Value(r.source))))))
			} else {
				cells = append(cells, r.cellText(r.inlines(cell)))
			}
		}
		// Markdown drops the cells that have no column; a reply must not.
		if extra := strings.Trim(r.restOfLine(end), "| \t"); extra != "" && len(cells) > 0 {
			cells[len(cells)-1] += " | " + defuse(r.dialect.escape(extra))
		}
		rows = append(rows, cells)
	}
	return rows
}

func (r renderer) cellText(text string) string {
	for _, lineBreak := range [...]string{"<br>", "<br/>", "<br />"} {
		text = strings.ReplaceAll(text, r.dialect.escape(lineBreak), " ")
	}
	return strings.ReplaceAll(text, `\|`, "|")
}

func grid(rows [][]string, alignments []extast.Alignment) (text string, ok bool) {
	const gap = "  "
	widths := make([]int, len(alignments))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	total := -len(gap)
	for _, width := range widths {
		total += width + len(gap)
	}
	if total > widestGrid {
		return "", false
	}
	var lines []string
	for _, row := range rows {
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			if alignments[i] == extast.AlignRight {
				row[i] = padding + cell
			} else {
				row[i] = cell + padding
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(row, gap), " "))
		if len(lines) == 1 {
			lines = append(lines, strings.Repeat("-", total))
		}
	}
	return strings.Join(lines, "\n"), true
}

func (r renderer) records(rows [][]string) string {
	header := rows[0]
	if len(rows) == 1 {
		return strings.Join(header, " | ")
	}
	bullet := "• "
	if r.dialect.keepsSource() {
		bullet = "- "
	}
	var records []string
	for _, row := range rows[1:] {
		var lines []string
		for i, cell := range row {
			if cell == "" {
				continue
			}
			if i < len(header) && header[i] != "" {
				cell = header[i] + ": " + cell
			}
			if i == 0 {
				lines = append(lines, r.title(cell))
			} else {
				lines = append(lines, bullet+cell)
			}
		}
		records = append(records, strings.Join(lines, "\n"))
	}
	return strings.Join(records, "\n\n")
}

func (r renderer) title(text string) string {
	switch {
	case strings.Contains(text, "*"): // bold does not nest
		return text
	case r.dialect.keepsSource():
		return "**" + text + "**"
	default:
		return r.dialect.styled(bold, text)
	}
}
