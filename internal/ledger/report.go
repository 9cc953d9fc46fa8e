package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"flashsale.dev/operator/internal/sale"
)

// Inspection is a report with what the controller needs to know besides.
type Inspection struct {
	sale.Report
	Claim
	Witness   Witness
	Consumers []sale.Consumer
	// Enforced is the generation whose plan is in force, or 0 if the ledger needs it again.
	Enforced int64
	// Live says that the ledger has been opened for its resource.
	Live bool
	// seeded says that it has yet to be opened for any.
	seeded       bool
	Adopted      bool
	Halted       bool
	ResetCounter int64
	// ChangesAt is when a window next opens or closes, RefreshAt when the schedule needs expanding. Either may be zero.
	ChangesAt, RefreshAt time.Time
}

type wireReport struct {
	Phase     sale.Phase          `json:"phase"`
	Opens     millis              `json:"opens"`
	Closes    millis              `json:"closes"`
	Changes   millis              `json:"changes"`
	RefreshAt millis              `json:"refreshAt"`
	Round     sale.Round          `json:"round"`
	Refusals  map[sale.Code]int64 `json:"refusals"`
	Consumers map[string]int64    `json:"consumers"`
	Head      struct {
		Claim
		Stage    string `json:"stage"`
		Enforced int64  `json:"enforced"`
		Adopted  bool   `json:"adopted"`
		Halted   bool   `json:"halted"`
		Reset    int64  `json:"reset"`
		Trimmed  int64  `json:"trimmed"`
	} `json:"head"`
}

// Inspect reads the sale as it stands, and freezes it if it lacks what the recorded witness saw.
func (b *Book) Inspect(ctx context.Context, recorded Witness) (*Inspection, error) {
	if err := b.checkSilence(); err != nil {
		return nil, err
	}
	r, err := b.askWith(ctx, &call{script: reportScript, recorded: recorded})
	if err = cmp.Or(err, r.err()); err != nil {
		return nil, err
	}
	var w wireReport
	if err := json.Unmarshal([]byte(r.result), &w); err != nil {
		return nil, fmt.Errorf("reading the report: %w", err)
	}
	w.Round.Goods = slices.DeleteFunc(w.Round.Goods, func(g sale.GoodCounts) bool { return g.Removed })
	addUp(&w.Round)
	in := &Inspection{
		Report: sale.Report{
			Phase: w.Phase, ServerTime: r.now, OpensAt: w.Opens.time(), ClosesAt: w.Closes.time(),
			Round: w.Round, Orders: r.orders, Refused: w.Refusals,
		},
		Claim: w.Head.Claim, Witness: r.Witness, Enforced: w.Head.Enforced, Live: w.Head.Stage == "live",
		seeded: w.Head.Stage == "seeded", Adopted: w.Head.Adopted, Halted: w.Head.Halted, ResetCounter: w.Head.Reset,
		ChangesAt: w.Changes.time(), RefreshAt: w.RefreshAt.time(),
	}
	for name, acknowledged := range w.Consumers {
		in.Consumers = append(in.Consumers, sale.Consumer{Name: name, Lag: r.events - max(acknowledged, w.Head.Trimmed)})
	}
	slices.SortFunc(in.Consumers, func(a, b sale.Consumer) int { return cmp.Compare(a.Name, b.Name) })
	return in, nil
}

func addUp(round *sale.Round) {
	for _, good := range round.Goods {
		round.Stock += good.Stock
		round.Held += good.Held
		round.Sold += good.Sold
		round.Remaining += good.Remaining
	}
}

const glanceLifetime = 200 * time.Millisecond

// Glance is a recent report, already in the forms that the HTTP API sends, since a crowd asks for the same one.
type Glance struct {
	WithCounts, WithoutCounts []byte
}

type glance struct {
	mu    sync.Mutex
	taken time.Time
	last  *Glance
	err   error
}

// Glance returns a report that any number of callers share for a moment. They share a failure too.
func (b *Book) Glance(ctx context.Context, render func(*sale.Report) *Glance) (*Glance, error) {
	g := &b.glance
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.taken) > glanceLifetime {
		var in *Inspection
		if in, g.err = b.Inspect(ctx, Witness{}); g.err == nil {
			if in.seeded {
				return nil, refuse(sale.CodeUnknownSale)
			}
			g.last = render(&in.Report)
		}
		g.taken = time.Now()
	}
	return g.last, g.err
}
