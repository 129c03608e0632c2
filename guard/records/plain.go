package records

import (
	"encoding"
	"encoding/binary"
	"errors"
	"reflect"
	"time"
)

// Gob compiles each type at its first use, which a process that lives for milliseconds cannot afford. The plain encoding needs
// no preparation. Each value is its length and then its bytes: those of a list are its items, those of a map its keys and
// values, and those of a struct the names and values of its fields. As in gob, zero and unknown fields are passed over.

var errDamaged = errors.New("it is cut short")

func appendPlain(data []byte, value reflect.Value) []byte {
	body := bodyOf(value)
	return append(binary.AppendUvarint(data, uint64(len(body))), body...)
}

func bodyOf(value reflect.Value) (body []byte) {
	switch v := value.Interface().(type) {
	case time.Time:
		return binary.AppendVarint(binary.AppendVarint(nil, v.Unix()), int64(v.Nanosecond()))
	case encoding.BinaryMarshaler:
		body, _ = v.MarshalBinary() // A record's own types cannot fail.
		return body
	}
	switch kind := value.Kind(); {
	case kind == reflect.String:
		return []byte(value.String())
	case kind == reflect.Bool:
		if value.Bool() {
			return []byte{1}
		}
	case value.CanInt():
		return binary.AppendVarint(nil, value.Int())
	case value.CanUint():
		return binary.AppendUvarint(nil, value.Uint())
	case kind == reflect.Slice:
		for i := range value.Len() {
			body = appendPlain(body, value.Index(i))
		}
	case kind == reflect.Map:
		for entry := value.MapRange(); entry.Next(); {
			body = appendPlain(appendPlain(body, entry.Key()), entry.Value())
		}
	default:
		for i := range value.NumField() {
			if field := value.Field(i); field.CanInterface() && !field.IsZero() {
				body = appendPlain(appendPlain(body, reflect.ValueOf(value.Type().Field(i).Name)), field)
			}
		}
	}
	return body
}

// cutPlain returns the bytes of the first value in data, and what follows it.
func cutPlain(data []byte) (body, rest []byte, err error) {
	length, width := binary.Uvarint(data)
	if width <= 0 || length > uint64(len(data)-width) {
		return nil, nil, errDamaged
	}
	return data[width:][:length], data[width:][length:], nil
}

// readPlain sets a zero value from the start of data, and returns what follows.
func readPlain(data []byte, value reflect.Value) (rest []byte, err error) {
	body, rest, err := cutPlain(data)
	if err != nil {
		return nil, err
	}
	switch target := value.Addr().Interface().(type) {
	case *time.Time:
		seconds, width := binary.Varint(body)
		nanoseconds, _ := binary.Varint(body[max(width, 0):])
		*target = time.Unix(seconds, nanoseconds)
		return rest, nil
	case encoding.BinaryUnmarshaler:
		return rest, target.UnmarshalBinary(body)
	}
	switch kind := value.Kind(); {
	case kind == reflect.String:
		value.SetString(string(body))
	case kind == reflect.Bool:
		value.SetBool(len(body) > 0)
	case value.CanInt():
		number, _ := binary.Varint(body)
		value.SetInt(number)
	case value.CanUint():
		number, _ := binary.Uvarint(body)
		value.SetUint(number)
	default:
		for len(body) > 0 && err == nil {
			body, err = readMember(body, value)
		}
	}
	return rest, err
}

// readMember adds one item to a list, one entry to a map or one field to a struct.
func readMember(data []byte, value reflect.Value) (rest []byte, err error) {
	switch value.Kind() {
	case reflect.Slice:
		value.Grow(1)
		value.SetLen(value.Len() + 1)
		return readPlain(data, value.Index(value.Len()-1))
	case reflect.Map:
		if value.IsNil() {
			value.Set(reflect.MakeMap(value.Type()))
		}
		key, item := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		data, keyErr := readPlain(data, key)
		rest, err = readPlain(data, item)
		value.SetMapIndex(key, item)
		return rest, errors.Join(keyErr, err)
	default:
		name, data, _ := cutPlain(data) // If that is damaged, nothing follows it.
		if field := value.FieldByName(string(name)); field.CanSet() {
			return readPlain(data, field)
		}
		_, rest, err = cutPlain(data)
		return rest, err
	}
}
