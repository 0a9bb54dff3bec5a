package signal_test

var content = map[string]string{
	"(sticker, which you cannot read)":       `{"sticker": {"packId": "a1", "stickerId": 3}}`,
	"(contacts Ann, Lee, +15550102)":         `{"contacts": [{"name": {"given": "Ann", "family": "Lee"}, "phone": [{"value": "+15550102", "type": "MOBILE"}]}]}`,
	"(pollCreate Lunch?, Soup, Rice)":        `{"pollCreate": {"question": "Lunch?", "allowMultiple": false, "options": ["Soup", "Rice"]}}`,
	"(payment For tea)":                      `{"payment": {"note": "For tea", "receipt": "AA=="}}`,
	"(file plan.pdf, which you cannot read)": `{"message": "Read it", "quote": {"attachments": [{"filename": "plan.pdf"}]}}`,
	"Call her\n(contacts Ann, ann@x.test, 1 High St, Leeds)": `{"message": "Call her", "contacts": [{"name": {"given": "Ann"},
		"email": [{"value": "ann@x.test", "type": "HOME"}], "address": [{"type": "HOME", "street": "1 High St", "city": "Leeds"}]}]}`,
	"Nice\n(story, which you cannot read)": `{"message": "Nice", "storyContext": {"authorUuid": "a", "sentTimestamp": 1}}`,
	"~~Monday~~ Tuesday":                   `{"message": "Why?", "quote": {"text": "Monday Tuesday", "textStyles": [{"style": "STRIKETHROUGH", "start": 0, "length": 6}]}}`,
	"(took back their vote)":               `{"pollVote": {"authorUuid": "a", "targetSentTimestamp": 1, "optionIndexes": []}}`,
	"(closed the poll)":                    `{"pollTerminate": {"targetSentTimestamp": 1}}`,
}
