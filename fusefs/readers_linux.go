//go:build !likemac

package fusefs

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// stallTime is how long a request may keep all others waiting.
const stallTime = 2 * time.Millisecond

// readerPool runs as few readers as keep up: one, unless a request is slow or
// several processes are waiting. Waking a thread costs more than most requests do.
type readerPool struct {
	server *Server
	// active counts the readers that are not parked, and listening those of them not in a request.
	active    atomic.Int32
	listening atomic.Int32
	taken     atomic.Uint64
	asleep    atomic.Bool
	unpark    chan struct{}
	awake     chan struct{}
	ended     chan struct{}
	ending    sync.Once
}

func (p *readerPool) start(s *Server) {
	p.server, p.unpark, p.awake, p.ended = s, make(chan struct{}), make(chan struct{}, 1), make(chan struct{})
	p.add()
	go p.watchForStalls()
}

func (p *readerPool) add() {
	p.active.Add(1)
	p.listening.Add(1)
	select {
	case p.unpark <- struct{}{}:
	default:
		go newReader(p.server).run()
	}
}

func (p *readerPool) ensureOne() {
	if p.listening.Load() == 0 {
		p.add()
	}
}

// addForBacklog leaves at least half of the cores to the callers.
func (p *readerPool) addForBacklog() {
	const most = 8
	if int(p.active.Load()) < min(runtime.GOMAXPROCS(0)/2, most) {
		p.add()
	}
}

// stepBack takes an idle reader out of the count if another is listening.
func (p *readerPool) stepBack() bool {
	listening := p.listening.Load()
	if listening < 2 || !p.listening.CompareAndSwap(listening, listening-1) {
		return false
	}
	p.active.Add(-1)
	return true
}

// park reports whether the reader is wanted again.
func (p *readerPool) park() bool {
	select {
	case <-p.unpark:
		return true
	case <-time.After(time.Second):
		return false
	}
}

func (p *readerPool) wokeUp() {
	p.asleep.Store(false)
	select {
	case p.awake <- struct{}{}:
	default:
	}
}

// watchForStalls adds a reader when all are stuck, so that no handler has to know that it will be slow.
func (p *readerPool) watchForStalls() {
	for {
		before := p.taken.Load()
		time.Sleep(stallTime)
		select {
		case <-p.ended:
			return
		default:
		}
		if p.taken.Load() != before {
			continue
		}
		p.ensureOne()
		if p.asleep.Load() {
			<-p.awake
		}
	}
}

func (p *readerPool) end() {
	p.ending.Do(func() { close(p.ended) })
	p.wokeUp()
}
