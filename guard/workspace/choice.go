package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/trash"
)

// otherWorkspaceLimit is how long the daemon of another workspace gets to say what it has of a call, prompt or session.
const otherWorkspaceLimit = 10 * time.Second

// Choice says which operations undo, diff or log is about. The zero value means the latest command.
type Choice struct {
	// IDs name operations, prompts, sessions or runs.
	IDs []string
	// Prompt and Session mean the latest one that changed the project.
	Prompt, Session bool
	// Since alone means everyone's work from that time on. Otherwise it narrows the choice, as Paths does.
	Since time.Time
	Paths []string // as the user gave them
	// Asker describes the process that asks. Where that is an agent's, "the latest" is that of its own session.
	Asker trash.Info

	// The search for the latest sets these, and sends them to the daemons.
	Exhausted    []string // operations that turned out to have nothing left to undo
	CountsUndone bool     // the latest may have been undone
}

func (c Choice) namesNothing() bool { return len(c.IDs) == 0 && !c.Prompt && !c.Session }
func (c Choice) isLatest() bool     { return c.namesNothing() && c.Since.IsZero() }
func (c Choice) takesAllWork() bool { return c.namesNothing() && !c.Since.IsZero() }

// idOf returns the id by which the choice knows an operation: its prompt's, its session's or its own. That may be "".
func (c Choice) idOf(op trash.Operation) string {
	switch {
	case c.Prompt:
		return op.Prompt
	case c.Session:
		return op.Session
	}
	return op.ID
}

// Chosen is the operations that a Choice means, in all workspaces.
type Chosen struct {
	Operations []Operation // newest first
	// PassedOver is what a person might have expected among them, newest first.
	PassedOver []PassedOver

	places      []place   // of the choice's paths, if it has any
	fromCommand int       // see trash.UndoOptions
	since       time.Time // of a choice that takes everyone's work
}

// PassedOver is an operation that a choice leaves out, and why.
type PassedOver struct {
	Operation
	Why string
}

// Choose finds the operations to undo or compare, with their calls' parts in other workspaces.
func (s *Selection) Choose(ctx context.Context, choice Choice) (chosen Chosen, err error) {
	s.catchUp()
	chosen.places, err = s.locateAll(choice.Paths)
	if err != nil {
		return chosen, err
	}
	switch {
	case len(choice.IDs) > 0:
		err = s.chooseNamed(ctx, choice.IDs, &chosen)
	case choice.takesAllWork():
		chosen.since = choice.Since
		chosen.Operations, err = s.allSince(ctx, choice, chosen.places)
		s.addRestOfCalls(ctx, &chosen.Operations)
	default:
		err = s.chooseLatest(ctx, choice, &chosen)
	}
	if !choice.takesAllWork() {
		chosen.Operations = slices.DeleteFunc(chosen.Operations, func(op Operation) bool { return op.End.Before(choice.Since) })
	}
	if len(choice.Paths) > 0 {
		chosen.Operations = slices.DeleteFunc(chosen.Operations, func(op Operation) bool { return chosen.pathsIn(op.In) == nil })
	}
	sortNewestFirst(chosen.Operations)
	return chosen, err
}

// ChooseToShow is Choose for a diff, which has something to show also where all has been undone.
func (s *Selection) ChooseToShow(ctx context.Context, choice Choice) (Chosen, error) {
	chosen, err := s.Choose(ctx, choice)
	if errors.Is(err, ErrNotFound) && len(choice.IDs) == 0 {
		choice.CountsUndone = true
		chosen, err = s.Choose(ctx, choice)
	}
	if err == nil && len(chosen.Operations) == 0 {
		err = ErrNotFound.Errorf("no operation matches all of that; 'guardian log' shows what has happened")
	}
	return chosen, err
}

func (s *Selection) chooseLatest(ctx context.Context, choice Choice, chosen *Chosen) error {
	latest, err := s.latest(ctx, choice, chosen)
	if err != nil {
		return err
	}
	if !choice.isLatest() {
		id := choice.idOf(latest.Operation)
		chosen.PassedOver = slices.DeleteFunc(chosen.PassedOver, func(p PassedOver) bool {
			return p.Why == passedDisposable && choice.idOf(p.Operation.Operation) == id
		})
		return s.chooseNamed(ctx, []string{id}, chosen)
	}
	chosen.Operations = []Operation{latest}
	if chosen.fromCommand == 0 {
		s.addRestOfCalls(ctx, &chosen.Operations)
	}
	return nil
}

// chooseNamed takes the whole call of a named operation, and the work of a named prompt or session.
func (s *Selection) chooseNamed(ctx context.Context, ids []string, chosen *Chosen) error {
	found, err := s.named(ctx, ids)
	var singles, members []Operation
	for _, op := range found {
		switch why := whyNotWithItsSession(op.Operation); {
		case slices.Contains(ids, op.ID):
			singles = append(singles, op)
		case why == "":
			members = append(members, op)
		case op.ChangedPrecious() && op.UndoneBy == "" && !slices.ContainsFunc(chosen.PassedOver, func(p PassedOver) bool { return p.ID == op.ID }):
			chosen.PassedOver = append(chosen.PassedOver, PassedOver{op, why})
		}
	}
	s.addRestOfCalls(ctx, &singles)
	chosen.Operations = appendNew(singles, members)
	return err
}

// whyNotWithItsSession returns "" for an operation that is undone with its prompt or session.
// A program that was left running counts once it has ended, since it would write its files again.
func whyNotWithItsSession(op trash.Operation) string {
	switch {
	case op.Role == trash.RoleUnseen:
		return passedUnseen
	case op.Role == trash.RoleBackground && (!op.ChangedPrecious() || stillRuns(op)):
		return passedBackground
	}
	return ""
}

// named returns the operations that ids name, in all workspaces. It fails if one names none.
func (s *Selection) named(ctx context.Context, ids []string) ([]Operation, error) {
	found := s.withIDs(ctx, ids)
	for _, id := range notAmong(found, ids) {
		op, err := s.Operation(ctx, id) // This also looks where folders have moved or gone, and says why it fails.
		if err != nil {
			return nil, err
		}
		found = append(found, op)
	}
	return found, nil
}

// notAmong returns the ids that name none of the operations.
func notAmong(operations []Operation, ids []string) []string {
	known := map[string]bool{}
	for _, op := range operations {
		known[op.ID], known[op.Call], known[op.Prompt], known[op.Session], known[op.Run] = true, true, true, true, true
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return known[id] })
}

// withIDs lets no damaged store or silent daemon block the undos of all other workspaces.
func (s *Selection) withIDs(ctx context.Context, ids []string) (all []Operation) {
	for _, p := range s.everywhere() {
		limited, cancel := context.WithTimeout(ctx, otherWorkspaceLimit)
		found, err := p.operations(limited, trash.OpQuery{IDs: ids, All: true})
		cancel()
		if err != nil && p.in.Mount != nil {
			s.Problems = append(s.Problems, fmt.Errorf("what was done in %s, if anything, is left out: %w", p.in.Root(), err))
		}
		all = append(all, found...)
	}
	return all
}

// everywhere returns all of the user's workspaces, the selected ones first.
func (s *Selection) everywhere() (places []place) {
	for _, c := range slices.Concat(s.Clients, s.others()) {
		places = append(places, place{in: c})
	}
	return places
}

// others returns the user's workspaces that are not selected.
func (s *Selection) others() []*Client {
	return s.clientsWhere(func(source string) bool { return !slices.Contains(s.Clients, s.client(source)) })
}

// addRestOfCalls adds what the operations' calls did in other workspaces, or before a pause.
// A program that still runs is taken a piece at a time: one period of a server, or one line of a script.
func (s *Selection) addRestOfCalls(ctx context.Context, operations *[]Operation) {
	kinds := map[string]trash.OpKind{}
	var ids, withoutCall []string
	for _, op := range *operations {
		switch {
		case op.Call == "":
			withoutCall = append(withoutCall, op.ID)
		case op.Role != trash.RoleBackground && (op.Prompt != "" || !stillRuns(op.Operation)):
			ids, kinds[op.Call] = append(ids, op.Call), op.Kind
		}
	}
	tied, _ := tiedTo(withoutCall...) // Sweeps were once recorded without a call.
	if len(ids)+len(tied) == 0 {
		return
	}
	rest := slices.DeleteFunc(s.withIDs(ctx, append(ids, tied...)), func(op Operation) bool {
		return op.Role == trash.RoleBackground || op.Call != "" && op.Kind != kinds[op.Call]
	})
	*operations = appendNew(*operations, rest)
}

func appendNew(operations, more []Operation) []Operation {
	known := map[string]bool{}
	for _, op := range operations {
		known[op.ID] = true
	}
	return append(operations, slices.DeleteFunc(more, func(op Operation) bool { return known[op.ID] })...)
}

// allSince returns the operations from a time on, in the places of the choice's paths or else in the project.
func (s *Selection) allSince(ctx context.Context, choice Choice, places []place) ([]Operation, error) {
	if len(choice.Paths) == 0 {
		places = s.workPlaces(ctx)
	}
	var operations []Operation
	var changed []string
	for _, p := range places {
		found, err := p.operations(ctx, trash.OpQuery{Since: choice.Since, All: true})
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		if slices.ContainsFunc(found, func(op Operation) bool { return op.ChangedPrecious() && op.IsUndoable() }) {
			changed = append(changed, p.in.Root())
		}
		operations = appendNew(operations, found)
	}
	switch {
	case len(operations) == 0:
		return nil, nothingSince(choice.Since)
	case s.focus == "" && len(changed) > 1 && len(choice.Paths) == 0:
		return nil, errors.New("several workspaces changed in that time; choose one with -C: " + strings.Join(changed, ", "))
	}
	return operations, nil
}

func (s *Selection) locateAll(paths []string) (all []place, err error) {
	for _, name := range paths {
		places, err := s.locate(name)
		if err != nil {
			return nil, err
		}
		all = append(all, places...)
	}
	return all, nil
}

func (c Chosen) pathsIn(in *Client) (paths []string) {
	for _, p := range c.places {
		if p.in == in {
			paths = append(paths, p.path)
		}
	}
	return paths
}

// chosenIn is what was chosen in one workspace.
type chosenIn struct {
	in         *Client
	ids, paths []string
}

// byWorkspace leads with the workspace that the user is in.
func (c Chosen) byWorkspace() (all []chosenIn) {
	for _, op := range c.Operations {
		i := slices.IndexFunc(all, func(found chosenIn) bool { return found.in == op.In })
		if i < 0 {
			i, all = len(all), append(all, chosenIn{in: op.In, paths: c.pathsIn(op.In)})
		}
		all[i].ids = append(all[i].ids, op.ID)
	}
	depth := func(c *Client) int {
		if _, inside := c.relative(c.base); inside {
			return len(c.Source)
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b chosenIn) int { return depth(b.in) - depth(a.in) })
	return all
}
