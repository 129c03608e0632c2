package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
)

// runAnswer is `guardian confirm` and `guardian deny`.
func runAnswer(command *cobra.Command, answer guard.Answer) error {
	answered, err := guard.SendAnswer(command.Context(), answer)
	if err != nil {
		return err
	}
	if !answered.Withdrawn {
		fmt.Fprintf(command.OutOrStdout(), "%s: %s\n", verdictOf(answer), display.Text(answered.Request.Command))
	}
	return printOutcome(command.OutOrStdout(), answer, answered)
}

func verdictOf(answer guard.Answer) string {
	if answer.Confirm {
		return "Confirmed"
	}
	return "Denied"
}

// printOutcome says what comes of an answer. It fails if a denial has not put everything back.
func printOutcome(out io.Writer, answer guard.Answer, answered guard.Answered) error {
	request := answered.Request
	waited := !request.Deadline.IsZero()
	switch {
	case answered.Unrestored != "":
		return fmt.Errorf("not all that it deleted could be put back (%s); the rest is in the trash: 'guardian trash list'", answered.Unrestored)
	case answered.Withdrawn:
		fmt.Fprintln(out, "The confirmation is withdrawn.")
	case answered.CutShort:
		fmt.Fprintf(out, "Its mount died while it waited: %s.\n", undoCutShort(request.ID))
	case !answer.Confirm && waited:
		fmt.Fprintln(out, "What it had deleted is back.")
	case !answer.Confirm:
	case request.Origin == consent.Settings: // There is no command to run again, or to remember.
		fmt.Fprintln(out, "The mount now goes by the new settings.")
		return nil
	case waited:
		fmt.Fprintf(out, "It goes on. 'guardian undo %s' takes it back.\n", request.ID)
	case answer.Always:
		fmt.Fprintln(out, "It is not running now: run it again.")
	default:
		fmt.Fprintln(out, "It is not running now: run it again within an hour, and it goes through once.")
	}
	if answer.Always {
		fmt.Fprintf(out, "It is no longer held in %s. 'guardian deny %s' withdraws that.\n", showAbsolute(request.Dir), request.ID)
	}
	return nil
}
