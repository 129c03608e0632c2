package trash

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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

// sharingPlace returns the pool that kept files can link to. A store whose usual one is on another mount has its own.
func (s *Store) sharingPlace() string {
	if sameMount(s.root, filepath.Join(s.poolPlace, "objects")) {
		return s.poolPlace
	}
	return filepath.Join(s.path, poolName)
}

// sweepPools frees the content that neither a baseline nor a kept file uses. It waits for checkpoints until ctx ends.
func (s *Store) sweepPools(ctx context.Context) (err error) {
	for _, place := range slices.Compact([]string{s.poolPlace, s.sharingPlace()}) {
		err = errors.Join(err, sweepPool(ctx, place))
	}
	if err == nil {
		_ = s.root.Unlink(sweepName)
	}
	return err
}

func sweepPool(ctx context.Context, place string) error {
	p, err := pool.Find(place)
	if err != nil {
		return fsys.IgnoreMissing(err)
	}
	defer p.Close()
	return p.Sweep(ctx, baseline.InUse(p))
}
