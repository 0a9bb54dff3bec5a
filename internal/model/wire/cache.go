package wire

import (
	"fmt"
	"hash/maphash"
	"sync"
)

var seed = maphash.MakeSeed()

// scoped stands for data within one scope.
func scoped(scope string, data []byte) []byte {
	return fmt.Append(nil, scope, maphash.Bytes(seed, data))
}

// cache maps data, by its hash, to what is known of it. When full it starts over.
type cache[V any] struct {
	mu     sync.Mutex
	values map[uint64]V
}

func (c *cache[V]) get(data []byte) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok = c.values[maphash.Bytes(seed, data)]
	return value, ok
}

func (c *cache[V]) put(data []byte, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil || len(c.values) > 10_000 {
		c.values = map[uint64]V{}
	}
	c.values[maphash.Bytes(seed, data)] = value
}
