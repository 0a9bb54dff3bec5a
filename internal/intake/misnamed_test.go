package intake_test

import (
	"testing"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/intake"
)

func TestASpaceThatIsListedByNameLetsNobodyIn(t *testing.T) {
	const ann, bob = "123456789012345678", "223456789012345678"
	cfg, err := config.Parse("/home/me/.justin", `channels:
  discord:
    token: made-up
    allowFrom: ["`+ann+`", "`+bob+`"]
    guilds:
      finance: {users: ["`+ann+`"]}
      "323456789012345678": {}
      "*": {}
`, nil, []string{"HOME=/home/me"})
	if err != nil {
		t.Fatal(err)
	}
	access := intake.Access{Rules: cfg.Accounts[0].Rules}
	for place, hearsBob := range map[chat.Place]bool{
		{Kind: chat.Channel, Space: "423456789012345678"}: false,
		{Kind: chat.Channel, Space: "323456789012345678"}: true,
		{Kind: chat.Direct}: true,
	} {
		if rule := access.Rule(place, chat.Surroundings{}); !rule.Lists(chat.User{ID: ann}) || rule.Lists(chat.User{ID: bob}) != hearsBob {
			t.Errorf("%+v has the rule %+v", place, rule)
		}
	}
}
