package extract

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/nfp"

	"justin/internal/lazy"
)

// numberFormat is as much of an Excel format as bears on what a number means.
// The zero value shows the number as it is, which is never wrong.
type numberFormat struct {
	moment, elapsed  bool
	date, clock      bool   // which parts of a moment it names
	before, after    string // such as a currency or a unit
	digits, decimals int    // at least, and exactly
	optional         int    // of the decimals, those that are left out if 0
	grouped, percent bool
	number           bool // it has a place for digits
	positiveOnly     bool // a negative number has other words, as in Dr and Cr
}

// builtInFormat returns the code of a format that files give only by its number.
func builtInFormat(id int) string {
	switch {
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return "h:mm"
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 74:
		return "yyyy"
	case slices.Contains([]int{3, 5, 6, 37, 38, 41, 42}, id): // a currency's sign is the reader's own
		return "#,##0"
	case slices.Contains([]int{4, 7, 8, 39, 40, 43, 44}, id):
		return "#,##0.00"
	}
	return map[int]string{1: "0", 2: "0.00", 9: "0%", 10: "0.00%", 46: "[h]:mm"}[id]
}

func (b *workbook) parseFormats() {
	codes := map[int]string{}
	for _, f := range b.Formats {
		codes[f.Format] = f.Code
	}
	for i, style := range b.Styles {
		b.Styles[i].parsed = parseFormat(cmp.Or(codes[style.Format], builtInFormat(style.Format)))
	}
}

// scaled finds a comma after the digits, which shows thousands: the unit that follows is not the number's.
var scaled = lazy.Regexp(`[0#?],([^0#?]|$)`)

// parseFormat reads the section for positive numbers. A negative one gets a minus, in place of brackets or red.
func parseFormat(code string) (f numberFormat) {
	sections := new(nfp.NumberFormatParser()).Parse(code)
	if len(sections) > 0 {
		f = parseSection(sections[0])
	}
	if len(sections) > 1 && sections[1].Type == nfp.TokenSectionNegative {
		f.positiveOnly = f.words() != parseSection(sections[1]).words()
	}
	f.number = f.number && !scaled().MatchString(code)
	return f
}

// words are what stands around the digits, other than signs.
func (f numberFormat) words() string { return strings.Trim(f.before+f.after, "+-() ") }

func parseSection(section nfp.Section) (f numberFormat) {
	var point, odd bool
	for _, token := range section.Items {
		switch value := strings.ToLower(token.TValue); token.TType {
		case nfp.TokenTypeDateTimes:
			f.clock = f.clock || strings.ContainsAny(value, "hs")
			f.date = f.date || strings.ContainsAny(value, "yde") || strings.HasPrefix(value, "mmm")
			f.moment = true
		case nfp.TokenTypeElapsedDateTimes:
			f.elapsed = true
		case nfp.TokenTypeZeroPlaceHolder, nfp.TokenTypeHashPlaceHolder, nfp.TokenTypeDigitalPlaceHolder:
			odd = odd || f.number && f.after != "" // text amid the digits
			zeros := strings.Count(value, "0")
			if f.number = true; point {
				f.decimals, f.optional = f.decimals+len(value), f.optional+len(value)-zeros
			} else {
				f.digits += zeros
			}
		case nfp.TokenTypeDecimalPoint:
			point = true
		case nfp.TokenTypeThousandsSeparator:
			f.grouped = true
		case nfp.TokenTypePercent:
			f.percent, f.after = true, f.after+value
		case nfp.TokenTypeCurrencyLanguage, nfp.TokenTypeLiteral:
			text := token.TValue
			if token.TType == nfp.TokenTypeCurrencyLanguage {
				text, _, _ = strings.Cut(strings.Trim(text, "[]")[1:], "-") // as in [$€-407]
			}
			if f.number {
				f.after += text
			} else {
				f.before += text
			}
		case nfp.TokenTypeFraction, nfp.TokenTypeExponential, nfp.TokenTypeCondition:
			odd = true
		}
	}
	f.number = f.number && !odd
	return f
}

// show writes dates and times in one form, since a model cannot know the locale of 01/02/03.
func (f numberFormat) show(n float64, from1904 bool) string {
	const day, lastDay = 24 * 60 * 60, 2958465
	seconds := int64(math.Round(n * day))
	switch timed := n >= 0 && n <= lastDay; {
	case timed && f.elapsed:
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	case timed && f.moment:
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		if from1904 {
			epoch = epoch.AddDate(0, 0, 1462)
		} else if n < 61 { // Excel takes 1900 for a leap year
			epoch = epoch.AddDate(0, 0, 1)
		}
		if f.clock && !f.date {
			return time.UnixMilli(int64(math.Round(n * day * 1000))).UTC().Format("15:04:05.999")
		}
		return strings.TrimSuffix(time.Unix(epoch.Unix()+seconds, 0).UTC().Format(time.DateTime), " 00:00:00")
	}
	// Excel shows 15 digits, and rounds those in decimal, halves away from zero.
	exact, finite := new(big.Rat).SetString(strconv.FormatFloat(math.Abs(n), 'e', 14, 64))
	if !finite || !f.number || f.moment || f.elapsed || n < 0 && f.positiveOnly {
		return strconv.FormatFloat(n, 'g', 15, 64)
	}
	if f.percent {
		exact.Mul(exact, big.NewRat(100, 1))
	}
	whole, fraction, _ := strings.Cut(exact.FloatString(f.decimals), ".")
	whole = fmt.Sprintf("%0*s", f.digits, whole)
	for i := len(whole) - 3; f.grouped && i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	fraction = fraction[:max(f.decimals-f.optional, len(strings.TrimRight(fraction, "0")))]
	text := strings.TrimSpace(f.before + strings.TrimSuffix(whole+"."+fraction, ".") + f.after)
	if n < 0 {
		return "-" + strings.TrimPrefix(text, "+")
	}
	return text
}
