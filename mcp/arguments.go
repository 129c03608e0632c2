package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaOf describes a struct by its json and jsonschema tags.
func schemaOf[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err)
	}
	simplify(schema)
	return schema
}

// simplify gives each value one type and each object its properties, since
// some model vendors refuse a schema with a list of types or a bare object.
func simplify(schema *jsonschema.Schema) {
	if len(schema.Types) > 0 {
		schema.Type, schema.Types = schema.Types[len(schema.Types)-1], nil // The first is "null".
	}
	if schema.Type == "object" && schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for _, property := range schema.Properties {
		simplify(property)
	}
	if schema.Items != nil {
		simplify(schema.Items)
	}
}

// decodeArguments refuses an unknown name, since a misspelt dryRun must not
// purge. It takes null for an argument that is left out, as some models write it.
func decodeArguments(raw any, schema *jsonschema.Schema, into any) error {
	given, isObject := raw.(map[string]any)
	if raw != nil && !isObject {
		return errors.New("they must be an object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if schema.Properties[name] == nil {
			return fmt.Errorf("there is no argument %q; it takes [%s]", shorten(name), strings.Join(schema.PropertyOrder, ", "))
		}
	}
	for _, name := range schema.Required {
		if given[name] == nil {
			return fmt.Errorf("%q is required. %s", name, schema.Properties[name].Description)
		}
	}
	err := json.Unmarshal(mustMarshal(given), into)
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	name := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
	if want := schema.Properties[name]; want != nil && want.Items != nil {
		return fmt.Errorf("%q must be an array of %ss", name, want.Items.Type)
	} else if want != nil {
		return fmt.Errorf("%q must be of type %s, not %s", name, want.Type, wrong.Value)
	}
	return err
}

// checkText refuses what no path, id or command can be.
func checkText(name, value string) error {
	switch {
	case strings.TrimSpace(value) == "":
		return fmt.Errorf("%q is empty", name)
	case strings.ContainsRune(value, 0):
		return fmt.Errorf("%q holds a NUL character", name)
	}
	return nil
}

// before returns the time that lies a count of units back, or the zero time for no count.
func before(name string, count *float64, unit time.Duration) (time.Time, error) {
	const century = 100 * 365 * 24 * time.Hour
	switch {
	case count == nil:
		return time.Time{}, nil
	case *count < 0:
		return time.Time{}, fmt.Errorf("%q must not be negative", name)
	}
	return time.Now().Add(-time.Duration(min(*count*float64(unit), float64(century)))), nil
}
