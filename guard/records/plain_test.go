package records

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"
)

type (
	Origin struct{ PID, Depth int }
	sample struct {
		Origin
		Path    string
		Open    bool
		Sums    []uint64
		Flags   []bool
		Files   map[string]Origin
		Times   []time.Time
		private int
	}
)

var filled = sample{
	Origin: Origin{PID: -7}, Path: "caf\xe9\x00", Open: true, Sums: []uint64{0, 1<<64 - 1}, Flags: []bool{false, true},
	Files: map[string]Origin{"": {}, "a/b": {1, 2}}, Times: []time.Time{time.Unix(1<<40, 999_999_999), time.Time{}.Local()},
}

func TestAPlainRecordComesBackWhole(t *testing.T) {
	scratchHome(t)
	folder := Folder[sample]{Name: "samples", Plain: true}
	withPrivate := filled
	withPrivate.private = 1
	if err := folder.Put("a", withPrivate); err != nil {
		t.Fatal(err)
	}
	if got, _, err := folder.Get("a"); err != nil || !reflect.DeepEqual(got, filled) {
		t.Errorf("got %+v, %v", got, err)
	}

	type later struct {
		Added string
		Files map[string]Origin
	}
	if got := (Folder[later]{Name: "samples", Plain: true}).List(); len(got) != 1 || !maps.Equal(got[0].Files, filled.Files) {
		t.Errorf("with other fields: %+v", got)
	}
}

func TestAPlainRecordThatIsCutShortIsRemoved(t *testing.T) {
	dir, folder := scratchHome(t), Folder[sample]{Name: "samples", Plain: true}
	for size := range len(appendPlain(nil, reflect.ValueOf(filled))) {
		if err := folder.Put("a", filled); err != nil {
			t.Fatal(err)
		}
		if err := os.Truncate(filepath.Join(dir, "samples", "a"), int64(size)); err != nil {
			t.Fatal(err)
		}
		if got, _, err := folder.Get("a"); err == nil || folder.Has("a") {
			t.Fatalf("cut to %d bytes: %+v, %v", size, got, err)
		}
	}
}

func TestOverwriteLeavesNothingOfALongerRecord(t *testing.T) {
	scratchHome(t)
	folder := Folder[Origin]{Name: "origins", Plain: true}
	for _, record := range []Origin{{1 << 30, 5}, {PID: 1}, {1 << 20, 7}} {
		if err := folder.Overwrite("a", record); err != nil {
			t.Fatal(err)
		}
		if got, _, err := folder.Get("a"); got != record || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, record)
		}
	}
}

func FuzzPlain(f *testing.F) {
	f.Add(appendPlain(nil, reflect.ValueOf(filled)))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second sample
		if _, err := readPlain(data, reflect.ValueOf(&first).Elem()); err != nil {
			return
		}
		_, err := readPlain(appendPlain(nil, reflect.ValueOf(first)), reflect.ValueOf(&second).Elem())
		if err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
