package ledger

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"math/rand/v2"
	"strings"

	"github.com/zeebo/xxh3"

	"flashsale.dev/operator/internal/sale"
)

// identity addresses an order and is its id: the buyer's digest, the key's digest, and a nonce.
// The nonce keeps an id from coming back after a rollback, and tells an attempt whether it made the order.
type identity [36]byte

const (
	keyAt    = 16
	nonceAt  = 28
	idPrefix = "ord_"
	// buyerMark starts every buyer digest, so that a scan of the book can pick out the orders.
	buyerMark = '@'
)

var idEncoding = base64.RawURLEncoding.Strict()

func (id *identity) buyer() []byte { return id[:keyAt] }
func (id *identity) key() []byte   { return id[keyAt:nonceAt] }

// inOrder is the part that an order's record holds.
func (id *identity) inOrder() []byte { return id[keyAt:] }

func (id *identity) String() string {
	var text [len(idPrefix) + len(id)/3*4]byte
	idEncoding.Encode(text[copy(text[:], idPrefix):], id[:])
	return string(text[:])
}

func parseID(text string) (id identity, ok bool) {
	encoded, ok := strings.CutPrefix(text, idPrefix)
	if !ok || len(encoded) != idEncoding.EncodedLen(len(id)) {
		return id, false
	}
	n, err := idEncoding.Decode(id[:], []byte(encoded))
	return id, err == nil && n == len(id) && id[0] == buyerMark
}

// address returns the identity of a buyer's key, without a nonce.
func (b *Book) address(buyer, key string) (id identity) {
	var scratch [64]byte
	// No buyer may be able to pose as another, but one who makes two of their own keys collide fools nobody else.
	ofBuyer, ofKey := sha256.Sum256(append(append(scratch[:0], b.digestSeed...), buyer...)), xxh3.HashString128(key).Bytes()
	id[0] = buyerMark
	copy(id[1:keyAt], ofBuyer[:])
	copy(id.key(), ofKey[:])
	return id
}

func (id *identity) drawNonce() { binary.BigEndian.PutUint64(id[nonceAt:], rand.Uint64()) }

// stateLetters has the scripts' letter for each of sale.States.
const stateLetters = "hsref"

func stateOf(letter byte) sale.State { return sale.States[strings.IndexByte(stateLetters, letter)] }

func letterOf(state sale.State) (byte, bool) {
	for i, known := range sale.States {
		if known == state {
			return stateLetters[i], true
		}
	}
	return 0, false
}

// basketAt is where the basket, after its two bytes of length, starts in what appendBody appends.
const basketAt = len(identity{}) - keyAt

// appendBody appends the part of an order's record that the buyer's request decides. See lua/prelude/5-orders.lua.
func appendBody(to []byte, id *identity, p *sale.Purchase) []byte {
	to = append(to, id.inOrder()...)
	size := 0
	for _, item := range p.Items {
		size += 2 + len(item.Good) + 4
	}
	to = appendNumber(to, 2, int64(size))
	for _, item := range p.Items {
		to = appendNumber(appendText(to, 2, item.Good), 4, item.Quantity)
	}
	to = appendText(appendText(to, 1, p.Buyer), 1, p.Key)
	to = appendNumber(to, 2, int64(len(p.Metadata)))
	for name, value := range p.Metadata {
		to = appendText(appendText(to, 2, name), 2, value)
	}
	return to
}

// readOrder decodes a record. Its state is taken from the letter given, since an event shows an earlier one.
func readOrder(state byte, buyerDigest string, record reader) (sale.Order, identity) {
	record.take(1)
	order := sale.Order{State: stateOf(state), Round: record.number(4), CreatedAt: record.time()}
	if deadline := record.time(); order.State == sale.Held || order.State == sale.Expired {
		order.ExpiresAt = deadline
	}
	var id identity
	copy(id.buyer(), buyerDigest)
	copy(id.inOrder(), record.take(len(id.inOrder())))
	order.ID = id.String()
	for basket := reader(record.text(2)); basket != ""; {
		order.Items = append(order.Items, sale.Item{Good: basket.text(2), Quantity: basket.number(4)})
	}
	order.Buyer, order.Key = record.text(1), record.text(1)
	if pairs := record.number(2); pairs > 0 {
		order.Metadata = make(map[string]string, pairs)
		for range pairs {
			name := record.text(2)
			order.Metadata[name] = record.text(2)
		}
	}
	order.Window = record.take(len(record) - 1)
	return order, id
}
