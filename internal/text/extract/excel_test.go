package extract_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"justin/internal/text/extract"
)

// firstColumn returns what justin makes of the first cell of each row.
func firstColumn(t *testing.T, book *excelize.File) (cells []string) {
	t.Helper()
	file, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	text, err := extract.Text(t.Context(), file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(text, "\n")[1:] {
		_, cell, _ := strings.Cut(line, ": | ")
		cells = append(cells, strings.TrimSuffix(cell, " |"))
	}
	return cells
}

func setCell[T any](book *excelize.File, row int, value T, style excelize.Style) string {
	name := fmt.Sprint("A", row+1)
	id, _ := book.NewStyle(&style)
	_ = book.SetCellValue("Sheet1", name, value)
	_ = book.SetCellStyle("Sheet1", name, name, id)
	return name
}

func TestExcelNumbersReadAsExcelizeReadsThem(t *testing.T) {
	styles := []excelize.Style{{}, {NumFmt: 1}, {NumFmt: 2}, {NumFmt: 3}, {NumFmt: 4}, {NumFmt: 9}, {NumFmt: 10}, {NumFmt: 49}}
	for _, code := range []string{`"$"#,##0.00`, `#,##0.00\ [$€-407]`, `[$£-809]#,##0`, `0.0" kg"`, `00000`, `0.0%`, `[Blue]0.000`, `\$0.00`} {
		styles = append(styles, excelize.Style{CustomNumFmt: &code})
	}
	book := excelize.NewFile()
	var want []string
	for _, style := range styles {
		for _, n := range []float64{0, 1, 7.26, 0.1 + 0.2, 1234.567, -1234.567, 98765432.1, 123456789012} {
			shown, _ := book.GetCellValue("Sheet1", setCell(book, len(want), n, style))
			want = append(want, shown)
		}
	}
	for i, got := range firstColumn(t, book) {
		if got != want[i] {
			t.Errorf("row %d is %q, and %q in excelize", i+1, got, want[i])
		}
	}
}

func TestExcelFormatsNeverChangeWhatANumberMeans(t *testing.T) {
	cases := []struct {
		code  string
		value float64
		want  string
	}{
		{"dd/mm/yy", 45323, "2024-02-01"},
		{"m/d/yyyy h:mm AM/PM", 45323.75, "2024-02-01 18:00:00"},
		{"[$-F800]dddd, mmmm dd, yyyy", 45323, "2024-02-01"},
		{"mmm", 45323, "2024-02-01"},
		{"mm", 45323, "2024-02-01"},
		{`m"月"`, 45323, "2024-02-01"},
		{"aaa", 45323, "2024-02-01"},
		{`0.00" Dr";0.00" Cr"`, 50, "50.00 Dr"},
		{`0.00" Dr";0.00" Cr"`, -50, "-50"},
		{`"Profit "0;"Loss "0`, -5, "-5"},
		{"+0.0%;-0.0%", -0.05, "-5.0%"},
		{`yyyy"年"m"月"d"日"`, 1, "1900-01-01"},
		{"h:mm AM/PM", 0.5, "12:00:00"},
		{"mm:ss.00", 90.25 / 86400, "00:01:30.25"},
		{"[h]:mm", 1.5, "36:00:00"},
		{"yyyy-mm-dd", -1, "-1"},
		{`0 "days"`, 3, "3 days"},
		{"0.00", 1.005, "1.01"},
		{"0", 2.5, "3"},
		{"0.##", 2.5, "2.5"},
		{`_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`, -1234.5, "-$1,234.50"},
		{`#,##0,"K"`, 12000, "12000"},
		{`0.0,,"M"`, 2500000, "2500000"},
		{`#,###,"K"`, 12000, "12000"},
		{`[>999]0"big";0`, 5, "5"},
		{"000-0000", 5551234, "5551234"},
		{"# ?/?", 1.5, "1.5"},
		{"0.00E+00", 12345, "12345"},
	}
	book := excelize.NewFile()
	for i, c := range cases {
		setCell(book, i, c.value, excelize.Style{CustomNumFmt: &c.code})
	}
	for i, got := range firstColumn(t, book) {
		if c := cases[i]; got != c.want {
			t.Errorf("%v as %s is %q, want %q", c.value, c.code, got, c.want)
		}
	}
}

func TestExcelReadsEveryKindOfCell(t *testing.T) {
	book := excelize.NewFile()
	_ = book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)})
	setCell(book, 0, time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC), excelize.Style{NumFmt: 14})
	setCell(book, 1, true, excelize.Style{})
	setCell(book, 2, "007", excelize.Style{NumFmt: 2})
	setCell(book, 3, "a_x0009_b", excelize.Style{})
	_ = book.SetCellRichText("Sheet1", "A5", []excelize.RichTextRun{{Text: "bold ", Font: &excelize.Font{Bold: true}}, {Text: "plain"}})
	_ = book.SetCellDefault("Sheet1", "A6", "inline")
	_ = book.SetCellValue("Sheet1", "AA7", 1)
	want := []string{"2030-01-31", "TRUE", "007", "a\tb", "bold plain", "inline", strings.Repeat(" | ", 26) + "1"}
	if got := firstColumn(t, book); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExcelAsOtherProgramsWriteIt(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"xl/workbook.xml": `<workbook><sheets><sheet name="Macro" id=""/><sheet name="One" id="a"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Target="/xl/one.xml"/>
			<Relationship Id="b" Type="x/sharedStrings" Target="sharedStrings.xml"/><Relationship Id="c" Type="x/styles" Target="none.xml"/></Relationships>`,
		"xl/SharedStrings.xml": "<?xml version='1.0' encoding='ISO-8859-1'?><sst><si><t>cr\xe8me</t><rPh><t>kurēmu</t></rPh></si></sst>",
		"xl/one.xml": `<worksheet><sheetData><row><c t="s"><v>0</v></c><c t="s"><v>7</v></c></row>
			<row><c t="e"><v>#N/A</v></c><c><f>1+1</f><v>2</v></c><c><f>SUM(A:A)</f><v>0</v></c><c><f>B2*2</f><v/></c></row></sheetData></worksheet>`,
	} {
		part, _ := archive.Create(name)
		_, _ = io.WriteString(part, content)
	}
	_ = archive.Close()
	if got, err := extract.Text(t.Context(), file.Bytes()); got != "## Sheet: One\n1: | crème | [lost] |\n2: | #N/A | 2 | [not calculated: =SUM(A:A)] | [not calculated: =B2*2] |" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestExcelSaysWhatIsHiddenStruckOrNoted(t *testing.T) {
	book := excelize.NewFile()
	setCell(book, 0, 100, excelize.Style{Font: &excelize.Font{Strike: true}})
	setCell(book, 1, 1234.5, excelize.Style{NumFmt: 44})
	_ = book.SetRowVisible("Sheet1", 2, false)
	_ = book.SetCellRichText("Sheet1", "A3", []excelize.RichTextRun{{Text: "10"}, {Text: "6", Font: &excelize.Font{VertAlign: "superscript"}}})
	_ = book.SetSheetRow("Sheet1", "A4", &[]string{"Total"})
	_ = book.AddComment("Sheet1", excelize.Comment{Cell: "A1", Text: "Excludes VAT"})
	_ = book.AddShape("Sheet1", &excelize.Shape{Cell: "C1", Type: "rect", Paragraph: []excelize.RichTextRun{{Text: "In thousands"}}})
	_, _ = book.NewSheet("Old")
	_ = book.SetSheetVisible("Old", false)
	file, _ := book.WriteToBuffer()
	got, err := extract.Text(t.Context(), file.Bytes())
	want := "## Sheet: Sheet1\n1: | ~~100~~ |\n2 (hidden): | 1,234.50 |\n3: | 10<sup>6</sup> |\n4: | Total |\n" +
		"[comments]\nA1: Excludes VAT\n\n[drawing]\nIn thousands\n\n\n## Sheet: Old (hidden)"
	if got != want {
		t.Errorf("got %q, %v", got, err)
	}
}
