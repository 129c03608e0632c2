package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/secrets"
)

func newKeysCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "keys FILE",
		Short: "List a secret file's keys without their values",
		Long: `Keys lists the names in an environment, JSON, YAML, TOML or INI file, and says of
each whether it is set, empty or still a placeholder. No value is printed, so an
agent may run it on a file that it is not allowed to read.`,
		Example: "  guardian keys .env",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			keys, err := readKeys(args[0])
			if err != nil {
				return err
			}
			if wantsJSON(command) {
				return printJSON(command.OutOrStdout(), keys)
			}
			return printKeys(command.OutOrStdout(), keys)
		},
	})
}

func readKeys(file string) ([]secrets.Key, error) {
	const maxSize = 64 << 20
	content, err := paths.ReadPath(file, maxSize)
	switch {
	case errors.Is(err, fs.ErrInvalid):
		return nil, fmt.Errorf("%s is not a regular file; name one, as in 'guardian keys .env'", file)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no file %s", file)
	case err != nil:
		return nil, err
	}
	keys, values := secrets.Keys(file, content), known.All()
	for i := range keys {
		keys[i].Name = values.Mask(keys[i].Name)
	}
	return keys, nil
}

func printKeys(out io.Writer, keys []secrets.Key) error {
	if len(keys) == 0 {
		fmt.Fprintln(out, "It has no keys.")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, key := range keys {
		fmt.Fprintf(table, "%s\t%s\n", display.Text(key.Name), key.State)
	}
	return table.Flush()
}
