package journal

// Mark returns a small stored value, or "". The scope names who keeps it.
func (tx *Tx) Mark(scope, key string) string {
	return Get[string](tx, "SELECT value FROM marks WHERE scope = ? AND key = ?", scope, key)
}

// SetMark stores a small value, or removes an empty one.
func (tx *Tx) SetMark(scope, key, value string) {
	if value == "" {
		tx.Exec("DELETE FROM marks WHERE scope = ? AND key = ?", scope, key)
		return
	}
	tx.Exec("REPLACE INTO marks VALUES (?, ?, ?)", scope, key, value)
}

// Record is a mark whose value is stored as JSON.
type Record[T any] struct {
	Key   string
	Value T
}

// SetRecord stores a record. [Tx.SetMark] removes it.
func SetRecord[T any](tx *Tx, scope, key string, value T) {
	tx.Exec("REPLACE INTO marks VALUES (?, ?, ?)", scope, key, JSON(&value))
}

// GetRecord returns a record's value, or the zero value.
func GetRecord[T any](tx *Tx, scope, key string) T {
	return One(tx, func(value *T) []any { return []any{JSON(value)} }, "SELECT value FROM marks WHERE scope = ? AND key = ?", scope, key)
}

// FindRecord returns the key of a record that has a value, or "".
func FindRecord[T any](tx *Tx, scope string, value T) string {
	return Get[string](tx, "SELECT key FROM marks WHERE scope = ? AND value = ?", scope, JSON(&value))
}

// Records returns all of a scope's records.
func Records[T any](tx *Tx, scope string) []Record[T] {
	return All(tx, func(r *Record[T]) []any { return []any{&r.Key, JSON(&r.Value)} }, "SELECT key, value FROM marks WHERE scope = ?", scope)
}

// InstallID is a random ID that no other journal has.
func (tx *Tx) InstallID() string { return tx.Mark("journal", "install") }
