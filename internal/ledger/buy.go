package ledger

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"flashsale.dev/operator/internal/sale"
)

// Placement is an order as a purchase gets it.
type Placement struct {
	sale.Order
	// Replayed says that an earlier purchase with the same key made the order.
	Replayed bool
	// Remaining has the units left of each of the purchase's Items.
	Remaining []int64
}

type purchase struct {
	id          identity
	groups      []string
	buyer, body bulk
	lines       int
	units       int64
	// request is the number of what it asks for, among the batch's distinct requests.
	request int

	run *run
	// followers is how many purchases of the run came after this one.
	followers int64

	bodySpace [128]byte
}

// run is the answer to one purchase, or to several that the script decided together.
type run struct {
	refusal *sale.Refusal
	// known is the order that had the key already. Without one, the rest describes the new orders.
	known, window     string
	round             int64
	created, deadline millis
	remaining         reader
}

var purchases = sync.Pool{New: func() any { return new(purchase) }}

// lineWeight is what the work on a basket's line counts for in a batch, in bytes.
const lineWeight = 16

// Buy makes one attempt at a purchase that Normalize has passed. Its error is a *sale.Refusal or a *Failure.
func (b *Book) Buy(p *sale.Purchase) (*Placement, error) {
	// This is small enough to be inlined, so the placement can live on the caller's stack.
	return b.buy(p, new(Placement))
}

func (b *Book) buy(p *sale.Purchase, placed *Placement) (*Placement, error) {
	job := purchases.Get().(*purchase) //nolint:forcetypeassert // The pool holds nothing else.
	defer purchases.Put(job)
	job.id, job.groups = b.address(p.Buyer, p.Key), p.Groups
	job.id.drawNonce()
	job.lines, job.units = len(p.Items), 0
	for _, item := range p.Items {
		job.units += item.Quantity
	}
	job.buyer, job.body = job.id.buyer(), appendBody(job.bodySpace[:0], &job.id, p)
	size := len(job.body) + lineWeight*len(p.Items)
	for _, group := range p.Groups {
		size += len(group)
	}
	if err := b.purchases.do(job, size); err != nil {
		return nil, err
	}

	answer := job.run
	switch {
	case answer.refusal != nil:
		return nil, answer.refusal
	case answer.known != "":
		order, id := readOrder(answer.known[0], string(job.buyer), reader(answer.known))
		if refusal := refuseReplay(&order, p); refusal != nil {
			return nil, refusal
		}
		// With this attempt's own nonce, the order is new and only the first reply was lost.
		placed.Order, placed.Replayed = order, id != job.id
	default:
		placed.Order = sale.Order{
			ID: job.id.String(), Key: p.Key, Buyer: p.Buyer, State: sale.Sold, Round: answer.round,
			CreatedAt: answer.created.time(), Window: answer.window, Items: p.Items, Metadata: p.Metadata,
		}
		if answer.deadline != 0 {
			placed.State, placed.ExpiresAt = sale.Held, answer.deadline.time()
		}
	}
	placed.Remaining = make([]int64, len(p.Items))
	remaining := answer.remaining
	for i, item := range p.Items {
		placed.Remaining[i] = remaining.number(4) + job.followers*item.Quantity
	}
	return placed, nil
}

func refuseReplay(order *sale.Order, p *sale.Purchase) *sale.Refusal {
	sameBasket := len(order.Items) == len(p.Items) &&
		!slices.ContainsFunc(p.Items, func(item sale.Item) bool { return !slices.Contains(order.Items, item) })
	switch {
	case !sameBasket:
		return refuse(sale.CodeKeyReused)
	case !order.State.Live():
		refusal := refuse(sale.CodeWrongState)
		refusal.State = order.State
		return refusal
	}
	return nil
}

// basket returns the lines of the body's basket.
func (job *purchase) basket() []byte {
	return job.body[basketAt+2:][:binary.BigEndian.Uint16(job.body[basketAt:])]
}

// appendGroups appends the buyer's groups, after their length in all.
func (job *purchase) appendGroups(to []byte) []byte {
	at := len(to)
	to = appendNumber(to, 4, 0)
	for _, group := range job.groups {
		to = appendText(to, 2, group)
	}
	binary.BigEndian.PutUint32(to[at:], uint32(len(to)-at-4))
	return to
}

// group puts the jobs that ask for the same next to one another, in the order of their first arrivals.
func group(jobs []*purchase) {
	var request []byte
	numbers := make(map[string]int, 8)
	for i, job := range jobs {
		if i > 0 && bytes.Equal(job.basket(), jobs[i-1].basket()) && slices.Equal(job.groups, jobs[i-1].groups) {
			job.request = jobs[i-1].request
			continue
		}
		request = append(job.appendGroups(request[:0]), job.basket()...)
		var seen bool
		if job.request, seen = numbers[string(request)]; !seen {
			job.request = len(numbers)
			numbers[string(request)] = job.request
		}
	}
	if len(numbers) > 1 {
		slices.SortStableFunc(jobs, func(a, b *purchase) int { return a.request - b.request })
	}
}

// encodePurchases groups the jobs, in place, and makes the arguments of lua/buy.lua.
func encodePurchases(jobs []*purchase) []any {
	group(jobs)
	var requests, baskets []byte
	for first, next := 0, 1; first < len(jobs); next++ {
		if job := jobs[first]; next == len(jobs) || jobs[next].request != job.request {
			requests = appendNumber(appendNumber(requests, 2, int64(next-first)), 1, int64(job.lines))
			requests = job.appendGroups(appendNumber(requests, 8, job.units))
			baskets, first = append(baskets, job.basket()...), next
		}
	}
	args, addresses := make([]any, 3+2*len(jobs)), make([]byte, 0, nonceAt*len(jobs))
	for i, job := range jobs {
		args[3+i], args[3+len(jobs)+i], addresses = &job.buyer, &job.body, append(addresses, job.id[:nonceAt]...)
	}
	args[0], args[1], args[2] = requests, baskets, addresses
	return args
}

func decodePurchases(jobs []*purchase, r reply) {
	created, deadline := toMillis(r.now), millis(r.result.number(8))
	var refused refusals
	for len(jobs) > 0 {
		size, kind, text, answer := r.result.number(2), r.result.number(1), r.result.text(4), new(run)
		switch kind {
		case '-':
			answer.refusal = refused.read(text)
		case '=':
			answer.known = text
		default:
			answer.window, answer.round, answer.created, answer.deadline = text, r.Round, created, deadline
		}
		if answer.refusal == nil {
			answer.remaining = reader(r.result.take(4 * jobs[0].lines))
		}
		for i, job := range jobs[:size] {
			job.run, job.followers = answer, size-1-int64(i)
		}
		jobs = jobs[size:]
	}
}
