//go:build linux

package main

import (
	"fmt"
	"os"
	"text/tabwriter"
)

// table prints figures with a column for each of some things.
type table[T any] struct {
	*tabwriter.Writer
	columns []T
}

func newTable[T any](columns []T) table[T] {
	return table[T]{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight), columns}
}

func (t table[T]) row(label string, cell func(T) string) {
	fmt.Fprint(t, label, "\t")
	for _, column := range t.columns {
		fmt.Fprint(t, cell(column), "\t")
	}
	fmt.Fprintln(t)
}
