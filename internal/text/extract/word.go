package extract

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
)

// inCell keeps a cell's text within its place in a row, where NUL parts the cells.
var inCell = strings.NewReplacer("|", `\|`, "\r", "", "\n", "<br>", "\x00", " | ")

// writeWord writes the body, and then what stands around it.
func writeWord(w io.Writer, archive fs.FS) error {
	outcome := errUnknown
	for _, pattern := range []string{"word/document*.xml", "word/*notes.xml", "word/comments.xml", "word/header*.xml", "word/footer*.xml"} {
		names, _ := fs.Glob(archive, pattern)
		for _, name := range names {
			if outcome = writePart(w, archive, name, ""); outcome != nil {
				return outcome
			}
		}
	}
	return outcome
}

// writePart writes the text of one part, if it has any, under a label or else its root's name.
func writePart(w io.Writer, archive fs.FS, name, label string) error {
	var part element
	err := readXML(archive, name, &part)
	if text := strings.TrimSpace(part.text()); text != "" && err == nil {
		fmt.Fprintf(w, "[%s]\n%s\n\n", cmp.Or(label, part.XMLName.Local), text)
	}
	return err
}

// An element is a node of an Office file's XML.
type element struct {
	XMLName  xml.Name
	ID       string    `xml:"id,attr"`
	Value    string    `xml:"val,attr"`
	Cell     string    `xml:"ref,attr"` // that a workbook's comment is on
	Chars    string    `xml:",chardata"`
	Bullet   *element  `xml:"pPr>numPr"`
	Style    *element  `xml:"pPr>pStyle"`
	Hidden   *element  `xml:"rPr>vanish"`
	Strike   *element  `xml:"rPr>strike"`
	Script   *element  `xml:"rPr>vertAlign"`
	Span     *element  `xml:"tcPr>gridSpan"`
	Children []element `xml:",any"`
}

// on reports whether a setting is there, and not switched off.
func (e *element) on() bool { return e != nil && e.Value != "0" && e.Value != "false" }

var symbols = map[string]string{"p": "\n", "br": "\n", "tbl": "\n", "tr": "|\n", "tab": "\t", "noBreakHyphen": "-"}

// text returns an element as markdown, with tracked changes accepted.
func (e element) text() string {
	var all strings.Builder
	for _, child := range e.Children {
		all.WriteString(child.text())
	}
	switch name, inner := e.XMLName.Local, all.String(); {
	case name == "t":
		return e.Chars
	case name == "del", name == "moveFrom", name == "Fallback": // old text, and second copies
		return ""
	case name == "tc":
		span, _ := strconv.Atoi(cmp.Or(e.Span, &e).Value)
		return "| " + inCell.Replace(strings.TrimSpace(inner)) + strings.Repeat(" |", max(span-1, 0)) + " "
	case name == "comment" && e.Cell != "":
		return e.Cell + ": " + inner + "\n"
	case e.Hidden.on() && inner != "":
		return "[hidden: " + inner + "]"
	case e.Bullet != nil, e.Style != nil && (strings.HasPrefix(e.Style.Value, "ListNumber") || strings.HasPrefix(e.Style.Value, "ListBullet")):
		return "- " + inner + "\n"
	case strings.HasSuffix(name, "noteReference"), strings.HasSuffix(name, "note") && strings.TrimSpace(inner) != "":
		return "[^" + name[:1] + e.ID + "]" + inner
	case e.Strike.on():
		return "~~" + inner + "~~"
	case e.Script != nil && e.Script.Value != "baseline":
		return fmt.Sprintf("<%.3[1]s>%[2]s</%.3[1]s>", e.Script.Value, inner) // sup or sub
	default:
		return inner + symbols[name]
	}
}
