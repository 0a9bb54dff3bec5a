package turn

import (
	"context"
	"encoding/json"

	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/tools/catalog"
)

// Tool is something that a mindset can do. It has either Apply or Run. An error
// from them goes to the model, so it says what to do differently.
type Tool struct {
	model.Tool
	Capability catalog.Capability
	// Apply touches only the journal, and commits together with its result.
	Apply func(tx *journal.Tx, call Call) (string, error)
	// Run acts outside the journal. Unless it is Repeatable, a run that a crash
	// cuts off is not made again, and the model is told so.
	Run        func(ctx context.Context, call Call) (Result, error)
	Repeatable bool
	// NeedsRun is for a tool that has both Apply and Run, and says which a call gets.
	NeedsRun func(args json.RawMessage) bool
	// Parallel marks a Repeatable tool that changes nothing, so that neighbouring
	// calls to such tools can run at the same time.
	Parallel bool
	// Trusted marks a tool whose result holds nothing that others could have
	// written. After any other, a turn can only propose to change a shared memory.
	Trusted bool
	// Gateway marks a tool that stands for others, which a mindset's policy has
	// allowed one by one. The policy does not apply to its own name.
	Gateway bool
	// Prepare, if set, does slow work that Gate needs, before Gate's transaction opens.
	Prepare func(ctx context.Context, call Call)
	// Gate, if set, is asked before Run. It may refuse the call with an error, or
	// pause the turn; it is asked again after [journal.Tx.Resume], and when a
	// person writes.
	Gate func(tx *journal.Tx, call Call) (pause bool, err error)
}

// Call is one use of a tool.
type Call struct {
	Turn journal.Turn
	// Key identifies the call within its conversation, also after a restart.
	Key  string
	Args json.RawMessage // valid JSON
}

// Result is what a tool gives back from outside the journal.
type Result struct {
	Text  string
	Media []model.Media
	// Record, if set, runs in the transaction that stores the result.
	Record func(tx *journal.Tx)
}
