package guard

// boundedMap starts afresh when it is full. The zero value is empty.
type boundedMap[K comparable, V any] map[K]V

func (m *boundedMap[K, V]) set(key K, value V, limit int) {
	if _, known := (*m)[key]; *m == nil || !known && len(*m) >= limit {
		*m = boundedMap[K, V]{}
	}
	(*m)[key] = value
}
