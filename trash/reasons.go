package trash

import (
	"maps"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// checkReasons spares the victims whose reason for being disposable no longer holds, and makes them precious.
func (p *purger) checkReasons() error {
	if !p.automatic && !p.onlyDisposable {
		return nil // They were asked for whatever their class.
	}
	maps.DeleteFunc(p.members, func(_ *journal.Record, member *found) bool { return !p.mayGo(member) })
	for id := range p.victims {
		if err := p.checkReasonsIn(id); ignoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (p *purger) checkReasonsIn(id string) error {
	j, err := p.view.journal(id)
	if err != nil {
		return err
	}
	var promotions []journal.Record
	for _, r := range j.Records {
		if !p.isVictim(r) || p.mayGo(&found{Record: r, itemKind: kindOf(r, false)}) {
			continue
		}
		delete(p.victims[id], r.Seq)
		delete(p.erased, id)
		promotions = append(promotions, journal.Record{Kind: journal.KindPromote, Seq: r.Seq})
	}
	if p.dryRun || p.stillDisposable == nil {
		return nil
	}
	for _, promotion := range promotions {
		j.Add(promotion)
	}
	return fsys.IgnoreFull(p.view.store.amend(id, promotions...)) // else they are asked about again
}

// classOf is what a victim counts as. Whether a purge needs a person goes by that, so a reason that nothing has checked is checked here.
func (p *purger) classOf(r *journal.Record) Class {
	if !p.automatic && !p.onlyDisposable && !p.mayGo(&found{Record: r, itemKind: kindOf(r, false)}) {
		return Precious
	}
	return r.KeptClass()
}

func (p *purger) mayGo(f *found) bool {
	if f.Reason == "" || f.KeptClass() == Precious || f.isFolder() || !p.view.present(f) {
		return true
	}
	return p.stillDisposable != nil && p.stillDisposable(Expiring{p.view.describe(f), p.view.opener(f)})
}

func (v *view) opener(f *found) func() (*Content, error) {
	return func() (*Content, error) {
		ver, err := v.versionOfItem(f)
		if err != nil {
			return nil, err
		}
		return v.content(ver)
	}
}
