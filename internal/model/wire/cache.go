package wire

import (
	"hash/maphash"
	"sync"
)

var seed = maphash.MakeSeed()

// digest stands for data that is too large to keep as a key.
type digest uint64

func digestOf(data []byte) digest { return digest(maphash.Bytes(seed, data)) }

// cache is a map that is safe for concurrent use. When full it starts over.
type cache[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (c *cache[K, V]) get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok = c.values[key]
	return value, ok
}

func (c *cache[K, V]) put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil || len(c.values) > 10_000 {
		c.values = map[K]V{}
	}
	c.values[key] = value
}
