package ledger

import (
	"errors"
	"runtime"
	"sync"
)

const (
	// A batch is bounded in jobs and in their bytes, so that no script holds Redis for long.
	mostJobs      = 256
	mostBytes     = 48 << 10
	mostQueued    = 8192
	mostFillTurns = 8
	// crowd is the size from which a batch is likely to have more of its kind unread in the sockets.
	crowd = 16
)

var errOverloaded = &Failure{cause: errors.New("too many requests are waiting")}

// batcher coalesces concurrent jobs. The job that opens a batch sends it, so an idle system adds no wait and no
// hand-over, and a batch grows for as long as Redis is busy.
type batcher[J any] struct {
	// send does a batch's jobs. It takes them as late as it can, and at most once.
	send   func(take func() []J) error
	poller *poller

	mu     sync.Mutex
	open   *batch[J]
	queued int
}

type batch[J any] struct {
	jobs         []J
	bytes        int
	err          error
	sealed, done chan struct{}
}

// do returns once send has given the job its answer, or with the error that its whole batch met.
func (q *batcher[J]) do(job J, bytes int) error {
	q.mu.Lock()
	if q.queued >= mostQueued {
		q.mu.Unlock()
		return errOverloaded
	}
	q.queued++
	b, opens := q.open, q.open == nil
	if opens {
		b = &batch[J]{sealed: make(chan struct{}), done: make(chan struct{})}
		q.open = b
	}
	b.jobs, b.bytes = append(b.jobs, job), b.bytes+bytes
	if len(b.jobs) == mostJobs || b.bytes >= mostBytes {
		q.seal(b)
	}
	q.mu.Unlock()
	if !opens {
		<-b.done
		return b.err
	}

	b.err = q.send(func() []J { return q.fill(b) })
	q.mu.Lock()
	q.seal(b)
	q.queued -= len(b.jobs)
	q.mu.Unlock()
	close(b.done)
	return b.err
}

// fill lets the requests that have arrived join the batch, and then seals it. It never waits for one to arrive.
func (q *batcher[J]) fill(b *batch[J]) []J {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.yield(b); q.open == b && len(b.jobs) >= crowd {
		q.mu.Unlock()
		select {
		case <-q.poller.next():
		case <-b.sealed:
		}
		q.mu.Lock()
		q.yield(b)
	}
	q.seal(b)
	return b.jobs
}

// yield lets other goroutines run for as long as they add to the batch.
func (q *batcher[J]) yield(b *batch[J]) {
	for turns, size := 0, 0; q.open == b && size < len(b.jobs) && turns < mostFillTurns; turns++ {
		size = len(b.jobs)
		q.mu.Unlock()
		runtime.Gosched()
		q.mu.Lock()
	}
}

func (q *batcher[J]) seal(b *batch[J]) {
	if q.open == b {
		q.open = nil
		close(b.sealed)
	}
}

func (q *batcher[J]) depth() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.queued
}
