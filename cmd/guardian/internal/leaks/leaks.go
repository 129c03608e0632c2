// Package leaks searches agents' saved transcripts for the values of secrets.
package leaks

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/guardian-fs/guardian/guard/secrets"
)

// Report is the result of a search. It holds no secret's value.
type Report struct {
	Leaks       []Leak   `json:"leaks"`
	Secrets     int      `json:"secrets"`
	Agents      []string `json:"agents"`
	Transcripts int      `json:"transcripts"`
	Bytes       int64    `json:"bytes"`
	// Unread says why each of some files could not be searched to its end.
	Unread []string `json:"unread"`
}

// Leak is a key to rotate.
type Leak struct {
	Key  string     `json:"key"`
	File string     `json:"file"`
	Seen []Sighting `json:"seen"` // newest first
}

// Sighting is a transcript that holds a secret.
type Sighting struct {
	Agent      string    `json:"agent"`
	Transcript string    `json:"transcript"`
	Line       int64     `json:"line,omitempty"` // the first; a database has none
	Modified   time.Time `json:"modified"`
}

// Search looks for values in the transcripts of every agent that this user has run.
func Search(ctx context.Context, values []secrets.Value) (*Report, error) {
	s := &search{values: values, matcher: newMatcher(values), seen: map[name][]Sighting{}}
	s.report = Report{Leaks: []Leak{}, Agents: []string{}, Unread: []string{}}
	for _, v := range values {
		s.seen[name{v.File, v.Key}] = nil
	}
	s.report.Secrets = len(s.seen)
	if len(values) == 0 {
		return &s.report, nil
	}
	queue := make(chan transcript)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() { s.work(ctx, queue) })
	}
	err := eachTranscript(ctx, func(t transcript) { queue <- t }, s.fail)
	close(queue)
	workers.Wait()
	return s.finish(), cmp.Or(err, ctx.Err())
}

type name struct{ file, key string }

type search struct {
	values  []secrets.Value
	matcher *matcher

	mu     sync.Mutex
	report Report
	seen   map[name][]Sighting
}

func (s *search) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.Unread = append(s.report.Unread, secrets.MaskValues(err.Error(), s.values))
}

func (s *search) work(ctx context.Context, queue <-chan transcript) {
	buffer := s.matcher.newBuffer()
	for t := range queue {
		found := findings{}
		size, err := s.matcher.scanFile(ctx, t.path, buffer, found)
		if err != nil && !os.IsNotExist(err) {
			s.fail(fmt.Errorf("%s: %w", t.path, err))
		}
		s.record(t, size, found)
	}
}

func (s *search) record(t transcript, size int64, found findings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.Transcripts++
	s.report.Bytes += size
	if !slices.Contains(s.report.Agents, t.agent) {
		s.report.Agents = append(s.report.Agents, t.agent)
	}
	lines := map[name]int64{} // one key may have several values, as a URL has its password
	for i, line := range found {
		n := name{s.values[i].File, s.values[i].Key}
		if first, ok := lines[n]; !ok || line < first {
			lines[n] = line
		}
	}
	for n, line := range lines {
		s.seen[n] = append(s.seen[n], Sighting{t.agent, secrets.MaskValues(t.path, s.values), line, t.modified})
	}
}

func (s *search) finish() *Report {
	byName := func(a, b name) int { return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.key, b.key)) }
	for _, n := range slices.SortedFunc(maps.Keys(s.seen), byName) {
		if seen := s.seen[n]; len(seen) > 0 {
			slices.SortFunc(seen, func(a, b Sighting) int {
				return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.Transcript, b.Transcript))
			})
			s.report.Leaks = append(s.report.Leaks, Leak{secrets.MaskValues(n.key, s.values), secrets.MaskValues(n.file, s.values), seen})
		}
	}
	slices.Sort(s.report.Agents)
	slices.Sort(s.report.Unread)
	return &s.report
}

// scanFile returns how many bytes it searched.
func (m *matcher) scanFile(ctx context.Context, path string, buffer []byte, found findings) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	var content io.Reader = file
	switch filepath.Ext(path) {
	case ".zst":
		decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return 0, err
		}
		defer decoder.Close()
		content = decoder
	case ".gz":
		content, err = gzip.NewReader(bufio.NewReader(file))
		if err != nil {
			return 0, err
		}
	}
	size, err := m.scan(ctx, content, buffer, found)
	if db := openDatabase(file); db != nil && err == nil {
		err = db.eachSeam(ctx, m.longest, func(seam []byte) { m.find(seam, func(value, _ int) { found[value] = 0 }) })
		for value := range found {
			found[value] = 0
		}
	}
	return size, err
}

// findings has the first line of each value that was found, by the value's index.
type findings map[int]int64

func (m *matcher) newBuffer() []byte { return make([]byte, 256<<10+2*m.longest) }

// scan streams content through buffer, each piece overlapping the last.
func (m *matcher) scan(ctx context.Context, content io.Reader, buffer []byte, found findings) (size int64, err error) {
	for kept, line := 0, int64(1); err == nil; err = cmp.Or(err, ctx.Err()) {
		var n int
		n, err = fill(content, buffer[kept:])
		piece := buffer[:kept+n]
		m.find(piece, func(value, at int) {
			if _, known := found[value]; !known {
				found[value] = line + countLines(piece[:at])
			}
		})
		done := max(0, len(piece)-m.longest)
		line, size = line+countLines(piece[:done]), size+int64(n)
		kept = copy(buffer, piece[done:])
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return size, err
}

// fill is io.ReadFull, but tells the end of a file from a compressed one that was cut short.
func fill(content io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = content.Read(buffer[n:])
		n += more
	}
	return n, err
}

func countLines(text []byte) int64 { return int64(bytes.Count(text, []byte{'\n'})) }
