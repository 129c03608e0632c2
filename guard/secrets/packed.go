package secrets

import (
	"encoding/binary"
	"errors"
	"strings"
)

// Packed is a list of fingerprints that is quick to load, since the hook loads it on every tool call.
// Encoded, it is a count, that many entries of a fixed size, and then the distinct files and keys, each ended by a NUL.
type Packed []Fingerprint

// An entry is four numbers: the fingerprint's rank, its sum, and the places of its file and key among the names.
const entrySize = 8 + 8 + 4 + 4

var errDamaged = errors.New("the list of fingerprints is damaged")

// MarshalBinary implements encoding.BinaryMarshaler.
func (list Packed) MarshalBinary() ([]byte, error) {
	order := binary.LittleEndian
	data, places := order.AppendUint32(nil, uint32(len(list))), map[string]uint32{}
	var names []byte
	for _, p := range list {
		data = order.AppendUint64(order.AppendUint64(data, p.rank()), p.Sum)
		for _, name := range [...]string{p.File, p.Key} {
			if _, listed := places[name]; !listed {
				places[name] = uint32(len(places))
				names = append(append(names, strings.ReplaceAll(name, "\x00", "")...), 0)
			}
			data = order.AppendUint32(data, places[name])
		}
	}
	return append(data, names...), nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (list *Packed) UnmarshalBinary(data []byte) error {
	order := binary.LittleEndian
	if len(data) < 4 || uint64(order.Uint32(data))*entrySize > uint64(len(data)-4) {
		return errDamaged
	}
	*list = make(Packed, order.Uint32(data))
	entries := data[4:]
	names := strings.Split(string(entries[len(*list)*entrySize:]), "\x00")
	for i := range *list {
		entry := entries[i*entrySize:]
		rank, file, key := order.Uint64(entry), int(order.Uint32(entry[16:])), int(order.Uint32(entry[20:]))
		length := int(uint32(rank >> 16))
		if max(file, key) >= len(names) || length < MinLength {
			return errDamaged
		}
		(*list)[i] = Fingerprint{File: names[file], Key: names[key], Length: length, First: uint16(rank >> 48), Last: uint16(rank), Sum: order.Uint64(entry[8:])}
	}
	return nil
}
