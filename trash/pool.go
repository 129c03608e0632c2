package trash

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/baseline"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
)

const (
	poolName         = ".pool"
	besidePoolPrefix = besideSuffix + "-pool-"
)

// poolPlace returns where a store has its pool: in the folder that holds the store, so that neighbours share one.
// A store inside its source uses the data folder's, since a baseline has to outlast the workspace. Its kept files cannot link there.
func (f Folders) poolPlace(store string) string {
	switch name := filepath.Base(store); {
	case name == insideName && f.Data == "":
		return filepath.Join(store, poolName)
	case name == insideName:
		return filepath.Join(f.stores(), poolName)
	case strings.HasPrefix(name, ".") && strings.Contains(name, besideSuffix):
		return filepath.Join(filepath.Dir(store), fmt.Sprint(besidePoolPrefix, max(os.Getuid(), 0)))
	}
	return filepath.Join(filepath.Dir(store), poolName)
}

// withPool runs fn in a session of the store's pool, which it makes if there is none.
func (s *Store) withPool(fn func(*pool.Session) error) error {
	p, err := pool.Open(s.poolPlace)
	if err != nil {
		return err
	}
	defer p.Close()
	session, err := p.Begin()
	if err != nil {
		return err
	}
	defer session.Close()
	return fn(session)
}

// sweepPool frees the content that neither a baseline nor a kept file uses. It waits for checkpoints until ctx ends.
func (s *Store) sweepPool(ctx context.Context) (pool.Usage, error) {
	p, err := pool.Find(s.poolPlace)
	if err != nil {
		return pool.Usage{}, fsys.IgnoreMissing(err)
	}
	defer p.Close()
	return p.Sweep(ctx, baseline.InUse(p))
}
