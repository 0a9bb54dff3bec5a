package signal_test

var content = map[string]string{
	"(sticker, which you cannot read)":       `{"sticker": {"packId": "a1", "stickerId": 3}}`,
	"(contacts Ann, Lee, +15550102)":         `{"contacts": [{"name": {"given": "Ann", "family": "Lee"}, "phone": [{"value": "+15550102", "type": "MOBILE"}]}]}`,
	"(pollCreate Lunch?, Soup, Rice)":        `{"pollCreate": {"question": "Lunch?", "allowMultiple": false, "options": ["Soup", "Rice"]}}`,
	"(payment For tea)":                      `{"payment": {"note": "For tea", "receipt": "AA=="}}`,
	"(file plan.pdf, which you cannot read)": `{"message": "Read it", "quote": {"attachments": [{"filename": "plan.pdf"}]}}`,
}
